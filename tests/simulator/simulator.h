// A back end that runs kernel files as C++, each lane a fiber, in a seeded shuffled order.
#pragma once

#include <memory>
#include <stdexcept>
#include <string_view>

#include "runtime/backend.h"

namespace lockstep::simulator {

// A kernel broke a rule. It is no `lockstep::Error`, so that `auto` cannot hide it.
struct KernelFault : std::logic_error {
  using std::logic_error::logic_error;
};

// Kernels' accesses to global memory.
struct Traffic {
  u64 bytes_read = 0;
  u64 bytes_written = 0;
  u64 busiest_group_bytes = 0;  // Read and written by one workgroup of one dispatch.
  // Distinct 32-byte sectors in each wave-wide access, summed. Counted only while asked for,
  // because that is several times slower.
  u64 sectors = 0;
  bool count_sectors = false;
};

struct Settings {
  u32 wave_size = 32;
  u64 seed = 1;
  // Allocations on the device fail past this.
  u64 memory_bytes = u64{8} << 30;
};

// For all simulated devices of the process. Assign to it to start afresh.
Traffic& traffic();

runtime::Candidate make_candidate(Settings settings);

// Runs one dispatch over memory that a simulated back end allocated.
void run_dispatch(std::string_view kernel, u32 groups, kernels::LaunchHeader header,
                  const void* args, u32 wave_size, u64 seed);

}  // namespace lockstep::simulator
