#ifndef LOCKSTEP_ALGORITHMS_LINES_KERNELS_TEXT_WORD_H
#define LOCKSTEP_ALGORITHMS_LINES_KERNELS_TEXT_WORD_H

#include "kernel/kernel.h"

DIALECT_BEGIN

const u32 kTextWordBytes = 8u;

// An unaligned 8-byte load at `offset` of a string of `size` bytes, zero-padded past its end. It
// reads only aligned words that overlap the string.
FUNCTION u64 text_word(u64 address, u32 size, u32 offset) {
  if (offset >= size) return 0ul;
  const u32 bytes = min(size - offset, kTextWordBytes);
  const u64 first = address + u64(offset);
  const u32 skipped = u32(first) & 7u;
  const ConstU64Ptr aligned = ConstU64Ptr(first - u64(skipped));
  u64 word = load(aligned, 0u) >> (8u * skipped);
  if (skipped + bytes > kTextWordBytes) word |= load(aligned, 1u) << (64u - 8u * skipped);
  return word & (~0ul >> (64u - 8u * bytes));
}

DIALECT_END

#endif
