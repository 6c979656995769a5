// Scan and select, in one pass or by reduce-then-scan. docs/gpu-top-k.md describes both.
#pragma once

#include "algorithms/scan/kernels/scan_args.h"
#include "runtime/recorder.h"

namespace lockstep::scanning {

inline constexpr kernels::ScanRule kExclusiveSum = {.flip = 0, .takes_max = 0, .inclusive = 0};

struct GpuItems {
  runtime::Region region;
  runtime::DeviceCount count;
  std::size_t element_bytes;  // 4 or 8.
};

// `results` may be the items themselves. `total`, unless empty, gets all of them combined.
void record_scan(runtime::Recorder& recorder, GpuItems items, kernels::ScanRule rule,
                 runtime::Region results, runtime::Region total = {});

void record_reduce(runtime::Recorder& recorder, GpuItems items, kernels::ScanRule rule,
                   runtime::Region result);

// Copies the 32-bit `total` to `reported`, and fails the batch if it is above `capacity`.
void record_report_count(runtime::Recorder& recorder, runtime::Region total,
                         runtime::Region reported, std::size_t capacity);

// `flags` starts on a multiple of 16 bytes.
void record_select(runtime::Recorder& recorder, GpuItems items, runtime::Region flags,
                   runtime::Region selected, runtime::Region selected_count);

}  // namespace lockstep::scanning
