// A lane's keys, as ranks.
#ifndef LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_LANE_RANKS_H
#define LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_LANE_RANKS_H

#include "algorithms/top_k/kernels/threshold_args.h"
#include "kernel/item.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

const Item kHighestRank = ~Item(0);
const Item kSignBit = Item(1) << (ITEM_BITS - 1);
const Item kInfinityBits = Item(ITEM_BITS == 64 ? kInfinity64 : u64(kInfinity32));

struct LaneKeys {
  Item of[kLaneKeys];
};

FUNCTION u64 item_address(u64 array, u32 index) { return array + u64(index) * u64(ITEM_BITS / 8); }

// A float as a two's complement integer of the same order: -0 becomes 0, and every NaN the same.
FUNCTION Item signed_order_of(Item bits) {
  const Item magnitude = bits & ~kSignBit;
  const Item value = bits != magnitude ? Item(0) - magnitude : magnitude;
  return magnitude > kInfinityBits ? ~kSignBit : value;
}

// These order keys as key_order.h's ranks do. They take fewer instructions, since they cover all
// the bits and need no inverse.
FUNCTION LaneKeys ranks_of(LaneKeys keys, KeyOrder order) {
  const Item flip = (order.descending != 0u ? kHighestRank : Item(0)) ^
                    (order.kind != kUnsignedKeys ? kSignBit : Item(0));
  LaneKeys ranks = keys;
  if (order.kind == kFloatKeys) {
    UNROLL
    for (u32 i = 0u; i < kLaneKeys; ++i) ranks.of[i] = signed_order_of(keys.of[i]);
  }
  UNROLL
  for (u32 i = 0u; i < kLaneKeys; ++i) ranks.of[i] ^= flip;
  return ranks;
}

FUNCTION bool has_bit(u32 mask, u32 bit) { return (mask & (1u << bit)) != 0u; }

// Bit i is set if `first + i * stride` is below `count`.
FUNCTION u32 mask_below(u32 count, u32 first, u32 stride) {
  return (1u << min(divide_up(count - min(count, first), stride), kLaneKeys)) - 1u;
}

DIALECT_END

#endif
