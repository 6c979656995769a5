// A 64-bit total, from 32-bit atomics.
#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_WIDE_ATOMIC_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_WIDE_ATOMIC_H

#include "kernel/kernel.h"

DIALECT_BEGIN

// The workgroup whose add overflows the low word adds the carry, so the result is the same in any
// order.
FUNCTION void add_to_total(U32Ptr totals, u32 total, i64 sum) {
  const u32 low = u32(sum);
  const u32 before = atomic_add(totals, 2u * total, low);
  const u32 high = u32(u64(sum) >> 32) + (before + low < low ? 1u : 0u);
  if (high != 0u) atomic_add(totals, 2u * total + 1u, high);
}

DIALECT_END

#endif
