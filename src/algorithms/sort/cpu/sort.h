// The CPU path. It uses the threads of the arena that it is called in.
#pragma once

#include <cstddef>
#include <span>

#include "algorithms/sort/job.h"
#include "runtime/context.h"

namespace lockstep::sorting {

// With neither offsets nor a row length, all the keys are one segment.
struct CpuSegments {
  std::span<const u32> offsets = {};  // Already checked.
  std::size_t row_length = 0;
};

struct CpuSort {
  SortShape shape;
  void* keys;
  void* values;
  std::size_t count;
  CpuSegments segments;
};

// Borrows its scratch from `context` before it writes anything.
void cpu_sort(const CpuSort& job, runtime::Context& context);

}  // namespace lockstep::sorting
