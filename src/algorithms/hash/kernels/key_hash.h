// The tables' hash, for the CPU path and the kernels alike.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_KEY_HASH_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_KEY_HASH_H

#include "kernel/dialect.h"

DIALECT_BEGIN

// The shifts and multipliers are those of Chris Wellons's lowbias32.
FUNCTION u32 mix_bits(u32 bits) {
  bits = (bits ^ (bits >> 16)) * 0x7FEB352Du;
  bits = (bits ^ (bits >> 15)) * 0x846CA68Bu;
  return bits ^ (bits >> 16);
}

// Only 32-bit multiplies, which every vector unit has. A 32-bit key costs one mix.
FUNCTION u32 hash_key(u64 key, u32 seed) {
  return mix_bits(u32(key) ^ mix_bits(u32(key >> 32) ^ seed));
}

// Maps a hash to its home slot by multiply and shift. Any capacity works, and slot order follows
// hash order, so growing a table is one sequential pass.
FUNCTION u32 home_of(u32 hash, u32 capacity) { return u32((u64(hash) * u64(capacity)) >> 32); }

DIALECT_END

#endif
