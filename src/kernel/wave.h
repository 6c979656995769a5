// Wave building blocks. Every lane of the wave must reach each call together.
#ifndef LOCKSTEP_KERNEL_WAVE_H
#define LOCKSTEP_KERNEL_WAVE_H

#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION u32 waves_per_group() { return kGroupSize / wave_size(); }

FUNCTION u32 count_votes(u64 ballot) { return popcount(u32(ballot)) + popcount(u32(ballot >> 32)); }

// The number of set bits that belong to lower lanes: this lane's rank among the voters.
FUNCTION u32 count_votes_before(u64 ballot) {
  return count_votes(ballot & ((1ul << wave_lane()) - 1ul));
}

// Shuffles the two 32-bit halves separately, because Metal has no 64-bit wave operations.
FUNCTION u64 wave_shuffle_wide(u64 value, u32 from_lane) {
  const u32 low = wave_shuffle(u32(value), from_lane);
  const u32 high = wave_shuffle(u32(value >> 32), from_lane);
  return (u64(high) << 32) | u64(low);
}

DIALECT_END

#endif
