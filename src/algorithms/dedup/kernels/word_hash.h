// The kernels' line hash: a sum of position-dependent hashes of 8-byte words. Addition commutes, so
// any number of lanes can share one line.
#ifndef LOCKSTEP_ALGORITHMS_DEDUP_KERNELS_WORD_HASH_H
#define LOCKSTEP_ALGORITHMS_DEDUP_KERNELS_WORD_HASH_H

#include "kernel/dialect.h"

DIALECT_BEGIN

// The seed multiplies the position. Were it only added, words could be swapped to keep the sum.
// The other multipliers are those of SplitMix64 (Steele, Lea and Flood; Stafford's variant 13).
FUNCTION u32 hash_word(u64 word, u32 offset, u64 seed) {
  u64 mixed = word + u64(offset + 1u) * (seed | 1ul);
  mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9ul;
  mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EBul;
  return u32(mixed >> 32);
}

// Mixes in the size, to distinguish lines that differ only in trailing zero bytes.
FUNCTION u32 finish_line_hash(u32 sum_of_words, u32 size, u64 seed) {
  return hash_word(u64(sum_of_words), size, seed);
}

DIALECT_END

#endif
