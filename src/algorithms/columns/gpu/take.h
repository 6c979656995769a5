#pragma once

#include "algorithms/columns/rows.h"

namespace lockstep::columns {

// `validity` is written unless it is absent.
Column gpu_take(Workspace& gpu, const Column& column, const RowList& rows, const Array& validity);

}  // namespace lockstep::columns
