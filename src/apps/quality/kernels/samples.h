// Reading samples that are stored in SAMPLE_BITS, which is 32 for floats.
#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_SAMPLES_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_SAMPLES_H

#include "apps/quality/kernels/lane.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION u32 load_stored(ConstBytePtr samples, u32 index) {
  if (SAMPLE_BITS == 8) return load(samples, index);
  if (SAMPLE_BITS == 32) return load(ConstU32Ptr(samples.address), index);
  return load(ConstU32Ptr(samples.address), index / 2u) >> (16u * (index % 2u));
}

// A sample above the depth's peak reads as the peak.
FUNCTION u32 integer_of(PlanePair planes, u32 stored) {
  return SAMPLE_BITS == 8 ? stored : min(stored & 0xFFFFu, (1u << planes.depth) - 1u);
}

FUNCTION f32 real_of(PlanePair planes, u32 stored) {
  if (SAMPLE_BITS == 32) return from_bits(i32(stored));
  if (SAMPLE_BITS == 8) return sub(f32(stored), planes.offset);
  return sub(mul(f32(integer_of(planes, stored)), planes.scale), planes.offset);
}

DIALECT_END

#endif
