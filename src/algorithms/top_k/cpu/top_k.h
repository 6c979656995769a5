// The CPU path. It uses the threads of the arena that it is called in.
#pragma once

#include <cstddef>

#include "algorithms/sort/kernels/key_order.h"
#include "runtime/context.h"

namespace lockstep::ranking {

// Each row gives its k keys of lowest rank, by rank and then by index.
struct CpuTopK {
  std::size_t key_bytes;  // 4 or 8.
  kernels::KeyOrder order;
  const void* keys;
  std::size_t rows;
  std::size_t row_length;
  std::size_t k;  // At most the row length.
  void* top_keys;
  u32* top_indices;
};

void cpu_top_k(const CpuTopK& job, runtime::Context& context);

}  // namespace lockstep::ranking
