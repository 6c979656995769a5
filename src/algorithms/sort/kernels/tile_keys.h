// A tile of keys in a workgroup's registers, in stripes: each wave, or each team of lanes, owns a
// contiguous range, in rows of one key per lane. Loads coalesce, and (stripe, row, lane) order is
// memory order, which stable ranking needs.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_KEYS_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_KEYS_H

#include "algorithms/sort/kernels/sort_args.h"
#include "kernel/item.h"
#include "kernel/wave.h"

#if ITEM_BITS == 64
#define rank_of rank_64
#define key_of_rank key_of_rank_64
#else
#define rank_of rank_32
#define key_of_rank key_of_rank_32
#endif

DIALECT_BEGIN

const u32 kTileKeys = kTileBytes / u32(ITEM_BITS / 8);
const u32 kRows = kTileKeys / kGroupSize;
// A pack is four rows, whose digits share a register. A short tile skips its unused packs.
const u32 kRowsPerPack = 4u;
const u32 kPacks = kRows / kRowsPerPack;

struct Items {
  Item of[kRows];
};

struct Words {
  u32 of[kRows];
};

// How `count` keys are distributed over the lanes. Positions from `count` on are padding.
struct TileShape {
  u32 count;
  u32 packs;
  u32 stripe_bits;  // A stripe has 2^stripe_bits lanes.
  u32 first_index;  // The tile index of this lane's key in row 0.
  u32 rows_held;    // The number of rows in which this lane has a real key.
};

FUNCTION TileShape striped_shape(u32 count, u32 packs, u32 stripe_bits) {
  const u32 last_lane = (1u << stripe_bits) - 1u;
  TileShape shape;
  shape.count = count;
  shape.packs = packs;
  shape.stripe_bits = stripe_bits;
  shape.first_index =
      (group_lane() & ~last_lane) * packs * kRowsPerPack + (group_lane() & last_lane);
  const u32 from_here = count - min(count, shape.first_index);
  shape.rows_held = min((from_here + last_lane) >> stripe_bits, packs * kRowsPerPack);
  return shape;
}

// Not `highest_bit`, which nvcc does not fold.
FUNCTION u32 wave_bits() {
  const u32 size = wave_size();
  return size == 64u ? 6u : size == 32u ? 5u : size == 16u ? 4u : size == 8u ? 3u : 2u;
}

FUNCTION TileShape full_shape(u32 count) { return striped_shape(count, kPacks, wave_bits()); }

FUNCTION TileShape tight_shape(u32 count) {
  return striped_shape(count, divide_up(count, kRowsPerPack * kGroupSize), wave_bits());
}

FUNCTION u32 row_offset(TileShape shape, u32 row) { return row << shape.stripe_bits; }
FUNCTION u32 index_at(TileShape shape, u32 row) {
  return shape.first_index + row_offset(shape, row);
}

// Uniform across the workgroup, so it may guard barriers and wave operations.
FUNCTION bool is_in_use(TileShape shape, u32 row) { return row / kRowsPerPack < shape.packs; }

FUNCTION bool holds_key(TileShape shape, u32 row) { return row < shape.rows_held; }

FUNCTION u64 item_address(u64 array, u32 index) { return array + u64(index) * u64(ITEM_BITS / 8); }

// Uniform across the workgroup.
FUNCTION bool is_full(TileShape shape) { return shape.count == kTileKeys; }

// Padding gets `filler`. The lane's offset is folded into the pointer, so that each row's load has
// an immediate offset.
FUNCTION Items load_keys(u64 array, u32 start, TileShape shape, Item filler) {
  const ConstItemPtr from = ConstItemPtr(item_address(array, start + shape.first_index));
  Items keys;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    keys.of[row] = filler;
    if (holds_key(shape, row)) keys.of[row] = load(from, row_offset(shape, row));
  }
  return keys;
}

// Like `load_keys`, but without a test for each key where the tile is full, as most are.
FUNCTION Items load_tile(u64 array, u32 start, TileShape shape, Item filler) {
  if (!is_full(shape)) return load_keys(array, start, shape, filler);
  shape.rows_held = kRows;
  return load_keys(array, start, shape, filler);
}

FUNCTION void store_keys(u64 array, u32 start, TileShape shape, Items keys) {
  const ItemPtr to = ItemPtr(item_address(array, start + shape.first_index));
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (holds_key(shape, row)) store(to, row_offset(shape, row), keys.of[row]);
  }
}

// Lane 0 loads a key and broadcasts it. Every lane of the wave must call it.
FUNCTION Item load_and_broadcast(u64 array, u32 index) {
  Item key = Item(0);
  if (wave_lane() == 0u) key = load(ConstItemPtr(array), index);
  return wave_shuffle_item(key, 0u);
}

FUNCTION Items ranks_of(Items keys, KeyOrder order) {
  Items ranks;
  if (order.kind >= kFloatKeys) {
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) ranks.of[row] = rank_of(keys.of[row], order);
  } else {
    // An integer's rank is the key XOR a constant, which takes a third of the instructions.
    const Item flipped = rank_of(Item(0), order);
    const Item kept = ~Item(0) >> (u32(ITEM_BITS) - order.bit_count);
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      ranks.of[row] = ((keys.of[row] >> order.begin_bit) & kept) ^ flipped;
    }
  }
  return ranks;
}

// `ordered_bits` for a constant `kind`, with which little of `rank_of` remains.
FUNCTION Items ordered_bits_of_kind(Items keys, KeyOrder order, u32 kind) {
  KeyOrder plain;
  plain.kind = kind;
  plain.descending = 0u;
  plain.begin_bit = 0u;
  plain.bit_count = u32(ITEM_BITS);
  const Item sign = kind == kUnsignedKeys && order.kind == kSignedKeys
                        ? Item(1) << (u32(ITEM_BITS) - 1u)
                        : Item(0);
  const Item flipped = sign ^ (Item(0) - Item(order.descending));
  const Item kept = ~Item(0) >> (u32(ITEM_BITS) - order.bit_count) << order.begin_bit;
  Items bits;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row)
    bits.of[row] = (rank_of(keys.of[row], plain) ^ flipped) & kept;
  return bits;
}

// The ranks shifted left by `order.begin_bit`, which takes one instruction for an integer.
FUNCTION Items ordered_bits(Items keys, KeyOrder order) {
  if (order.kind == kFloatKeys) return ordered_bits_of_kind(keys, order, kFloatKeys);
  if (order.kind == kDistinctFloatKeys)
    return ordered_bits_of_kind(keys, order, kDistinctFloatKeys);
  return ordered_bits_of_kind(keys, order, kUnsignedKeys);
}

// Undoes `ordered_bits` where ranks suffice.
FUNCTION Items keys_of_ranks(Items ranks, KeyOrder order) {
  Items keys;
  if (order.kind == kDistinctFloatKeys) {
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) keys.of[row] = key_of_rank(ranks.of[row], order);
  } else {
    const Item flipped = key_of_rank(Item(0), order);
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) keys.of[row] = ranks.of[row] ^ flipped;
  }
  return keys;
}

DIALECT_END

#endif
