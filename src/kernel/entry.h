// The prologue and epilogue around `kernel_main`. The build includes it after the kernel file.
#ifndef LOCKSTEP_KERNEL_ENTRY_H
#define LOCKSTEP_KERNEL_ENTRY_H

#include "kernel/kernel.h"

DIALECT_BEGIN

// A canary: after 65,535 loop iterations in one invocation, lavapipe 22.3 exits every loop after
// its first iteration. Returns false if that has happened.
FUNCTION bool loops_still_run(u32 unknown_to_the_compiler) {
  const u32 wanted = 2u + (unknown_to_the_compiler & 1u);
  u32 rounds = 0u;
  while (rounds < wanted) ++rounds;
  return rounds == wanted;
}

FUNCTION void run_kernel(LaunchHeader header, KERNEL_ARGS args) {
  Launch launch;
  launch.control = header.control;
  launch.step = header.step;
  launch.group = unfolded_group_index();
  launch.group_count = header.grid;
  // Clamped, so that the index is in range whichever way the branch goes.
  const u32 record = max(header.grid, kGridOnDevice) - kGridOnDevice;
  launch.grid_record = record;
  if (record != 0u) {
    launch.group_count = load(header.control, record * kControlRecordWords + kGridGroupsWord);
  }

  // Skips surplus workgroups, and steps after a failed one. A failure in this same step is ignored,
  // which keeps the branch uniform across the workgroup.
  const u32 failed_step = ~load(header.control, 0u) >> kStatusStepShift;
  if (launch.group < launch.group_count && failed_step >= header.step) {
    kernel_main(launch, args);
    if (driver_cuts_loops() && !loops_still_run(header.step)) fail(launch, kFailLoopCutShort);
  }
}

DIALECT_END

#endif
