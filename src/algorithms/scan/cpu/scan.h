// The CPU path. Each function uses the threads of the arena that it is called in.
#pragma once

#include <cstddef>

#include "algorithms/scan/kernels/scan_args.h"

namespace lockstep::scanning {

struct CpuItems {
  const void* data;
  std::size_t count;
  std::size_t element_bytes;  // 4 or 8.
};

void cpu_scan(CpuItems items, kernels::ScanRule rule, void* results);

void cpu_reduce(CpuItems items, kernels::ScanRule rule, void* result);

// Returns the number of flagged items, and copies them only if that is within `capacity`.
std::size_t cpu_select(CpuItems items, const u8* flags, void* selected, std::size_t capacity);

}  // namespace lockstep::scanning
