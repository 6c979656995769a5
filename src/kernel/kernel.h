// What every kernel file includes first.
#ifndef LOCKSTEP_KERNEL_KERNEL_H
#define LOCKSTEP_KERNEL_KERNEL_H

#include "kernel/launch_header.h"

DIALECT_BEGIN

struct Launch {
  U32Ptr control;
  u32 step;
  u32 group;
  u32 group_count;
  u32 grid_record;  // Zero if the host sized the grid.
};

FUNCTION u32 global_lane(Launch launch) { return launch.group * kGroupSize + group_lane(); }

FUNCTION u32 count_of(DeviceCount count) {
  return min(load_or(count.source, 0u, count.bound), count.bound);
}

FUNCTION bool exceeds_bound(DeviceCount count) {
  return load_or(count.source, 0u, count.bound) > count.bound;
}

// Fails the batch. Later steps are skipped; the rest of this dispatch still runs.
FUNCTION void fail(Launch launch, u32 reason) {
  atomic_max(launch.control, 0u, ~((launch.step << kStatusStepShift) | reason));
}

// Writes the indirect dispatch size at `record`, which comes from `Recorder::grid_on_device`.
// Exactly one lane must call it.
FUNCTION void set_grid(Launch launch, u32 record, u32 groups) {
  store(U32x4Ptr(launch.control.address), record,
        u32x4(folded_width(groups), folded_height(groups), 1u, groups));
}

DIALECT_END

#endif
