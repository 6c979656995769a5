#pragma once

#include "algorithms/columns/aggregation.h"

namespace lockstep::columns {

void cpu_aggregate(Workspace& cpu, const Plan& plan);
PositionRange cpu_position_range(const Column& floats);

}  // namespace lockstep::columns
