// A back end that runs kernel files as C++, each lane a fiber, in a seeded shuffled order.
#pragma once

#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "runtime/backend.h"

namespace lockstep::simulator {

// A kernel broke a rule. It is no `lockstep::Error`, so that `auto` cannot hide it.
struct KernelFault : std::logic_error {
  using std::logic_error::logic_error;
};

struct Atomics {
  u64 count = 0;       // One for each lane.
  u64 collisions = 0;  // The lanes whose address another lane of the wave took first.
};

// What a GPU would pay for. docs/gpu-counts.md defines each count.
struct Traffic {
  u64 bytes_read = 0;
  u64 bytes_written = 0;
  u64 busiest_group_bytes = 0;  // Read and written by one workgroup of one dispatch.
  u64 wave_operations = 0;      // One for each wave.
  u64 barriers = 0;             // One for each workgroup.
  u64 dispatches = 0;
  u64 groups = 0;  // As CUDA launches them: a grid on the device counts as its bound.
  u64 idle_groups = 0;

  // Distinct 32-byte sectors in each wave-wide access, summed. Counted only while asked for,
  // because that is slower.
  u64 sectors = 0;
  u64 random_accesses = 0;  // The runs of consecutive sectors among those.
  bool count_sectors = false;

  // Counted only while asked for, too.
  u64 shared_accesses = 0;  // One for each wave, atomics included.
  u64 bank_conflicts = 0;   // The extra passes that those take.
  Atomics shared_atomics = {};
  Atomics global_atomics = {};
  u64 atomics_on_hottest_address = 0;  // In global memory, summed over the dispatches.
  bool count_conflicts = false;

  // By kernel, one for each wave that issues one. Only machine code has them.
  std::map<std::string, u64> instructions = {};
};

struct Settings {
  u32 wave_size = 32;
  u64 seed = 1;
  // Allocations on the device fail past this.
  u64 memory_bytes = u64{8} << 30;
  // An H100's.
  u32 cap_for_idle_grids = 1056;
  // Takes the place of the fibers; see machine/machine.h.
  void (*run_launch)(const runtime::LaunchCommand&) = nullptr;
};

// For all simulated devices of the process. Assign to it to start afresh.
Traffic& traffic();

runtime::Candidate make_candidate(Settings settings);

// With this seed, workgroups run in the order of their indices, much as a GPU starts them.
inline constexpr u64 kGroupsInOrder = 0;

// Runs one dispatch over memory that a simulated back end allocated.
void run_dispatch(std::string_view kernel, u32 groups, kernels::LaunchHeader header,
                  const void* args, u32 wave_size, u64 seed);

}  // namespace lockstep::simulator
