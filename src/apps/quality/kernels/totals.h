// Adds every lane's values to 64-bit totals, with one or two atomics for each workgroup and total.
// The kernel defines TOTAL_COUNT first.
#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_TOTALS_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_TOTALS_H

#include "kernel/wave.h"

DIALECT_BEGIN

SHARED_ARRAY(u32, sh_wave_totals, (TOTAL_COUNT * kMaxWavesPerGroup));

// Every lane calls it once for each total, with a magnitude under 2^25.
FUNCTION void contribute(u32 total, i32 value) {
  const u32 through = wave_inclusive_sum(u32(value));
  if (wave_lane() == wave_size() - 1u) sh_wave_totals[wave_index() * TOTAL_COUNT + total] = through;
}

// Adds the sums to the global totals. The workgroup whose add overflows the low word adds the
// carry, so the result is the same in any order.
FUNCTION void publish_contributions(U32Ptr totals) {
  group_barrier();
  const u32 total = group_lane();
  if (total >= TOTAL_COUNT) return;
  i64 sum = 0l;
  for (u32 wave = 0u; wave < waves_per_group(); ++wave) {
    const u32 wave_total = sh_wave_totals[wave * TOTAL_COUNT + total];
    sum += i64(i32(wave_total));
  }
  const u32 low = u32(sum);
  const u32 before = atomic_add(totals, 2u * total, low);
  const u32 high = u32(u64(sum) >> 32) + (before + low < low ? 1u : 0u);
  if (high != 0u) atomic_add(totals, 2u * total + 1u, high);
}

DIALECT_END

#endif
