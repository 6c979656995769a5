// Top-k by thresholds, for k from 1 to kMaxThresholdK and at least one row.
#pragma once

#include "algorithms/top_k/gpu/top_k.h"

namespace lockstep::ranking {

struct Rows {
  u32 count;
  runtime::DeviceCount length;
};

// The host knows the length, and it is at most kMaxShortRow.
void record_in_short_rows(runtime::Recorder& recorder, const GpuTopK& job, Rows rows);
void record_in_long_rows(runtime::Recorder& recorder, const GpuTopK& job, Rows rows);

}  // namespace lockstep::ranking
