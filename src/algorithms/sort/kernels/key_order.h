// Order-preserving maps from keys to unsigned integers, called ranks. Sort and top-k put lower
// ranks first.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_KEY_ORDER_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_KEY_ORDER_H

#include "kernel/dialect.h"

DIALECT_BEGIN

const u32 kUnsignedKeys = 0u;
const u32 kSignedKeys = 1u;
// For stable operations: -0 ties with +0, and every NaN takes the highest rank.
const u32 kFloatKeys = 2u;
// For sorting keys without values: a bijection, so that a key can be recovered from its rank. -0
// precedes +0. NaNs follow infinity: positive ones by ascending bits, then negative ones by
// descending bits.
const u32 kDistinctFloatKeys = 3u;

struct KeyOrder {
  u32 kind;
  u32 descending;  // 0 or 1.
  u32 begin_bit;
  u32 bit_count;  // At least 1. Ranks are below 2^bit_count.
};

const u32 kSign32 = 0x80000000u;
const u32 kInfinity32 = 0x7F800000u;
const u32 kNegativeNans32 = 0x007FFFFFu;  // The number of NaN bit patterns with the sign set.
const u64 kSign64 = u64(1u) << 63u;
const u64 kInfinity64 = u64(0x7FFu) << 52u;
const u64 kNegativeNans64 = (u64(1u) << 52u) - u64(1u);

FUNCTION u32 rank_32(u32 key, KeyOrder order) {
  u32 rank = order.kind == kUnsignedKeys ? key : key ^ kSign32;
  if (order.kind >= kFloatKeys && key >= kSign32) rank = ~key;
  if (order.kind == kDistinctFloatKeys) rank -= kNegativeNans32;
  if (order.kind == kFloatKeys && key == kSign32) rank = kSign32;
  if (order.kind == kFloatKeys && (key & ~kSign32) > kInfinity32) rank = ~0u;
  if (order.descending != 0u) rank = ~rank;
  return (rank >> order.begin_bit) & (~0u >> (32u - order.bit_count));
}

FUNCTION u64 rank_64(u64 key, KeyOrder order) {
  u64 rank = order.kind == kUnsignedKeys ? key : key ^ kSign64;
  if (order.kind >= kFloatKeys && key >= kSign64) rank = ~key;
  if (order.kind == kDistinctFloatKeys) rank -= kNegativeNans64;
  if (order.kind == kFloatKeys && key == kSign64) rank = kSign64;
  if (order.kind == kFloatKeys && (key & ~kSign64) > kInfinity64) rank = ~u64(0u);
  if (order.descending != 0u) rank = ~rank;
  return (rank >> order.begin_bit) & (~u64(0u) >> (64u - order.bit_count));
}

// The inverse maps. `order` must cover all bits, and its kind must not be kFloatKeys.
FUNCTION u32 key_of_rank_32(u32 rank, KeyOrder order) {
  u32 bits = order.descending != 0u ? ~rank : rank;
  if (order.kind == kDistinctFloatKeys) bits += kNegativeNans32;
  if (order.kind == kDistinctFloatKeys && bits < kSign32) return ~bits;
  return order.kind == kUnsignedKeys ? bits : bits ^ kSign32;
}

FUNCTION u64 key_of_rank_64(u64 rank, KeyOrder order) {
  u64 bits = order.descending != 0u ? ~rank : rank;
  if (order.kind == kDistinctFloatKeys) bits += kNegativeNans64;
  if (order.kind == kDistinctFloatKeys && bits < kSign64) return ~bits;
  return order.kind == kUnsignedKeys ? bits : bits ^ kSign64;
}

DIALECT_END

#endif
