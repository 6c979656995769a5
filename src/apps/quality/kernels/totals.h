// Adds every lane's values to 64-bit totals, with one or two atomics for each workgroup and total.
// The kernel defines TOTAL_COUNT first.
#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_TOTALS_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_TOTALS_H

#include "apps/quality/kernels/wide_atomic.h"
#include "kernel/wave.h"

DIALECT_BEGIN

// A total is summed by kSummers lanes. Its row is padded, so that they all read different banks.
const u32 kSummers = 8u;
const u32 kTotalCells = kGroupSize + kSummers;

SHARED_ARRAY(i32, sh_contributions, (TOTAL_COUNT * kTotalCells));
SHARED_ARRAY(i64, sh_partial_totals, (TOTAL_COUNT * kSummers));

// Every lane calls it once for each total.
FUNCTION void contribute(u32 total, i32 value) {
  sh_contributions[total * kTotalCells + group_lane()] = value;
}

FUNCTION void publish_contributions(U32Ptr totals) {
  const u32 lane = group_lane();
  group_barrier();
  if (lane < TOTAL_COUNT * kSummers) {
    const u32 first = lane / kSummers * kTotalCells + lane % kSummers;
    i64 part = 0l;
    UNROLL
    for (u32 i = 0u; i < kGroupSize; i += kSummers) {
      const i32 value = sh_contributions[first + i];
      part += i64(value);
    }
    sh_partial_totals[lane] = part;
  }
  group_barrier();
  if (lane >= TOTAL_COUNT) return;
  i64 sum = 0l;
  UNROLL
  for (u32 i = 0u; i < kSummers; ++i) sum += sh_partial_totals[lane * kSummers + i];
  add_to_total(totals, lane, sum);
}

DIALECT_END

#endif
