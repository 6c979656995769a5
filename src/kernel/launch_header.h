// The header that the runtime passes to every kernel, ahead of the kernel's own arguments.
#ifndef LOCKSTEP_KERNEL_LAUNCH_HEADER_H
#define LOCKSTEP_KERNEL_LAUNCH_HEADER_H

#include "kernel/dialect.h"

DIALECT_BEGIN

// A batch's control block is an array of zero-initialized four-word records. Record 0 holds the
// status. Each later one is an indirect dispatch: Vulkan's x, y and z, then the workgroup count.
const u32 kControlRecordWords = 4u;
const u32 kGridGroupsWord = 3u;
const u32 kGridOnDevice = 0x80000000u;
const u32 kMaxGroupsPerAxis = 65535u;

// The status is ~(step << 8 | reason), so that `atomic_max` keeps the earliest failure.
const u32 kStatusStepShift = 8u;

// The size of an entry in the lists of kernel/work_list.h.
const u32 kTaskWords = 8u;
const u32 kTaskBytes = 4u * kTaskWords;

struct LaunchHeader {
  U32Ptr control;
  u32 grid;  // The number of workgroups, or kGridOnDevice plus a record's index.
  u32 step;
};

// Vulkan guarantees only 65,535 workgroups along an axis, so larger grids are two-dimensional.
FUNCTION u32 folded_height(u32 groups) { return max(divide_up(groups, kMaxGroupsPerAxis), 1u); }
FUNCTION u32 folded_width(u32 groups) { return divide_up(groups, folded_height(groups)); }

DIALECT_END

#endif
