#pragma once

#include <array>

#include "algorithms/columns/aggregation.h"

namespace lockstep::columns {

void gpu_aggregate(Workspace& gpu, const Plan& plan);

// Two states that are maxima, over a whole column.
std::array<u64, 2> gpu_maxima(Workspace& gpu, const Column& numbers, u32 first_kind,
                              u32 second_kind);
PositionRange gpu_position_range(Workspace& gpu, const Column& floats);

}  // namespace lockstep::columns
