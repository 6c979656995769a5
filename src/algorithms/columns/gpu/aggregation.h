#pragma once

#include <array>

#include "algorithms/columns/aggregation.h"

namespace lockstep::columns {

void gpu_aggregate(Workspace& gpu, const Plan& plan);

// The lowest and highest ordered word, where the zeros differ. With no values, the first is higher.
std::array<u64, 2> gpu_word_range(Workspace& gpu, const Column& numbers);
PositionRange gpu_position_range(Workspace& gpu, const Column& floats);

}  // namespace lockstep::columns
