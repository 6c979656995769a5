// A lane's keys, as ranks.
#ifndef LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_LANE_RANKS_H
#define LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_LANE_RANKS_H

#include "algorithms/top_k/kernels/threshold_args.h"
#include "kernel/item.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

const Item kHighestRank = ~Item(0);

struct LaneKeys {
  Item of[kLaneKeys];
};

FUNCTION u64 item_address(u64 array, u32 index) { return array + u64(index) * u64(ITEM_BITS / 8); }

FUNCTION KeyOrder ascending_order(u32 kind) {
  KeyOrder order;
  order.kind = kind;
  order.descending = 0u;
  order.begin_bit = 0u;
  order.bit_count = u32(ITEM_BITS);
  return order;
}

FUNCTION Item ascending_rank(Item key, u32 kind) {
  return ITEM_BITS == 64 ? Item(rank_64(u64(key), ascending_order(kind)))
                         : Item(rank_32(u32(key), ascending_order(kind)));
}

// Branches once on the kind of key, which leaves an integer with one instruction.
FUNCTION LaneKeys ranks_of(LaneKeys keys, KeyOrder order) {
  const Item direction = order.descending != 0u ? kHighestRank : Item(0);
  LaneKeys ranks;
  if (order.kind == kFloatKeys) {
    UNROLL
    for (u32 i = 0u; i < kLaneKeys; ++i)
      ranks.of[i] = ascending_rank(keys.of[i], kFloatKeys) ^ direction;
  } else {
    const Item flip = ascending_rank(Item(0), order.kind) ^ direction;
    UNROLL
    for (u32 i = 0u; i < kLaneKeys; ++i) ranks.of[i] = keys.of[i] ^ flip;
  }
  return ranks;
}

FUNCTION bool has_bit(u32 mask, u32 bit) { return (mask & (1u << bit)) != 0u; }

// Bit i is set if `first + i * stride` is below `count`.
FUNCTION u32 mask_below(u32 count, u32 first, u32 stride) {
  return (1u << min(divide_up(count - min(count, first), stride), kLaneKeys)) - 1u;
}

DIALECT_END

#endif
