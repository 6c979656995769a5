// What a running lane can ask of the simulator. One kernel runs at a time in a process.
#pragma once

#include "kernel/launch_header.h"

namespace lockstep::simulator {

// Where in a kernel a call stands; as a default argument, the caller's line.
struct Site {
  Site(const char* at_file = __builtin_FILE(), u32 at_line = __builtin_LINE())
      : file(at_file), line(at_line) {}
  bool operator==(const Site&) const = default;

  const char* file;
  u32 line;
};

enum class Touch { Read, Write, Atomic };
enum class Meeting { GroupBarrier, WaveBarrier, Ballot, Shuffle, InclusiveSum };

// Times are values of a clock that ticks at each barrier, and at the start of each workgroup.
struct RunningLane {
  u32 index = 0;
  u32 wave = 0;
  u32 wave_size = 0;
  u32 group = 0;
  u64 control_block = 0;
  u64 now = 0;
  u64 group_started = 0;
  u64 last_group_barrier = 0;
  u64 last_wave_barrier = 0;
  bool counts_shared_accesses = false;
};

inline RunningLane running_lane;

// Lets a test play another workgroup, whose writes become visible only at a `device_barrier`.
inline void (*at_device_barrier)() = nullptr;

using KernelEntry = void (*)(kernels::LaunchHeader header, const void* args);
// `marked_args` comes from `marked_arguments`.
bool register_kernel(const char* name, KernelEntry entry, const void* marked_args, u64 args_bytes);

// Waits for the rest of the wave or workgroup, and returns this lane's result.
u64 meet(Meeting meeting, u32 value, u32 from_lane, Site site);

// Lets other lanes run first, as a real GPU may before any atomic.
void give_way();

// Checks and counts an access to `bytes` at `offset` from the pointer `base`.
void touch_global(u64 base, u64 offset, u32 bytes, Touch touch, Site site);

// Counts an access to `bytes` at `offset` in a shared array.
void count_shared(u32 offset, u32 bytes, Touch touch, Site site);

[[noreturn]] void report_shared_fault(const char* fault, const char* array, u32 index);

}  // namespace lockstep::simulator
