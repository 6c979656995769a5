// SplitMix64 (Steele, Lea and Flood). Its state is a counter, so skipping ahead takes O(1).
#ifndef LOCKSTEP_APPS_ROLLOUT_KERNELS_SPLITMIX_H
#define LOCKSTEP_APPS_ROLLOUT_KERNELS_SPLITMIX_H

#include "kernel/dialect.h"

DIALECT_BEGIN

FUNCTION u64 skip_draws(u64 state, u64 draws) { return state + draws * 0x9E3779B97F4A7C15ul; }

// The random number at `index` in the stream, counting from 0.
FUNCTION u64 draw_at(u64 state, u64 index) {
  u64 bits = skip_draws(state, index + 1ul);
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ul;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBul;
  return bits ^ (bits >> 31);
}

// Maps 32 random bits to [0, bound) by multiply and shift.
FUNCTION u32 scale_below(u32 bits, u32 bound) { return u32((u64(bits) * u64(bound)) >> 32); }

DIALECT_END

#endif
