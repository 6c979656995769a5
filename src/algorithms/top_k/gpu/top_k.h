#pragma once

#include "algorithms/sort/kernels/key_order.h"
#include "runtime/recorder.h"

namespace lockstep::ranking {

// Each row gives its min(k, length) keys of lowest rank, by rank and then by index.
struct GpuTopK {
  std::size_t key_bytes;    // 4 or 8.
  kernels::KeyOrder order;  // Over all the bits; never kDistinctFloatKeys.
  runtime::Region keys;
  runtime::DeviceCount count;  // Its bound may be zero.
  std::size_t row_length;    // Zero for one row; otherwise it divides a count that the host knows.
  std::size_t k;             // At most the row length, or the count's bound. It may be zero.
  runtime::Region top_keys;  // k for each row. What is past the results stays as it is.
  runtime::Region top_indices;  // Likewise; 32-bit, and counted within the row.
  runtime::Region top_count;    // Unless empty, gets the 32-bit number of results in all rows.
};

void record_top_k(runtime::Recorder& recorder, const GpuTopK& job);

}  // namespace lockstep::ranking
