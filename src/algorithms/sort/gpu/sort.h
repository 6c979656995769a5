#pragma once

#include "algorithms/sort/job.h"
#include "runtime/recorder.h"

namespace lockstep::sorting {

// With neither offsets nor a row length, all the keys are one segment. With either, the host knows
// the count of keys.
struct GpuSegments {
  // 32-bit offsets, one more than there are segments. Unless they start at zero, never fall, and
  // end at the count or before it, the batch fails with an InvalidArgument about "segment offsets".
  // Keys and values past the last offset stay as they are.
  runtime::Region offsets;
  std::size_t row_length = 0;  // Divides the count.
};

struct GpuSort {
  SortShape shape;
  runtime::Region keys;
  runtime::Region values;
  runtime::DeviceCount count;  // Its bound may be zero.
  GpuSegments segments;
};

enum class GpuSortMethod {
  Hybrid,  // Partitions wherever that leads to leaves, and takes LSD passes elsewhere.
  Lsd,     // The baseline: LSD passes only.
};

void record_sort(runtime::Recorder& recorder, const GpuSort& job,
                 GpuSortMethod method = GpuSortMethod::Hybrid);

}  // namespace lockstep::sorting
