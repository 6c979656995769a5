#pragma once

#include "algorithms/columns/rows.h"

namespace lockstep::columns {

// `validity` is written unless it is absent.
Column cpu_take(Workspace& cpu, const Column& column, const RowList& rows, const Array& validity);

}  // namespace lockstep::columns
