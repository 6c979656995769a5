// Prefix sums of 32-bit values across a workgroup.
#ifndef LOCKSTEP_KERNEL_GROUP_SUM_H
#define LOCKSTEP_KERNEL_GROUP_SUM_H

#include "kernel/wave.h"

DIALECT_BEGIN

struct GroupSum {
  u32 before;  // Exclusive prefix sum: over the lanes with a lower index.
  u32 total;
};

SHARED_ARRAY(u32, sh_wave_sums, kMaxWavesPerGroup);

// Every lane of the workgroup must call it. It ends with a barrier, so calls may be consecutive.
FUNCTION GroupSum group_sum(u32 value) {
  const u32 inclusive = wave_inclusive_sum(value);
  if (wave_lane() == wave_size() - 1u) sh_wave_sums[wave_index()] = inclusive;
  group_barrier();

  GroupSum sum;
  sum.before = inclusive - value;
  sum.total = 0u;
  for (u32 wave = 0u; wave < waves_per_group(); ++wave) {
    const u32 wave_sum = sh_wave_sums[wave];
    sum.before += wave < wave_index() ? wave_sum : 0u;
    sum.total += wave_sum;
  }
  group_barrier();
  return sum;
}

DIALECT_END

#endif
