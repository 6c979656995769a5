// A tile of keys in a workgroup's registers. Each wave holds one stretch of it, a row at a time,
// so that loads coalesce and the order of rows and lanes is the order in memory.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_KEYS_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_KEYS_H

#include "algorithms/sort/kernels/sort_args.h"
#include "kernel/item.h"
#include "kernel/wave.h"

#if ITEM_BITS == 64
#define rank_of rank_64
#else
#define rank_of rank_32
#endif

DIALECT_BEGIN

const u32 kTileKeys = kTileBytes / u32(ITEM_BITS / 8);
const u32 kRows = kTileKeys / kGroupSize;
// Rows come in packs, so that their digits share a register and a short tile can skip some.
const u32 kRowsPerPack = 4u;
const u32 kPacks = kRows / kRowsPerPack;

struct Items {
  Item of[kRows];
};

struct Words {
  u32 of[kRows];
};

// How `count` keys are spread over the lanes. The places past them are padding.
struct TileShape {
  u32 count;
  u32 packs;
  u32 first_index;  // Of this lane's first row.
  u32 rows_held;    // In which this lane has a key.
};

FUNCTION TileShape shape_in_packs(u32 count, u32 packs) {
  TileShape shape;
  shape.count = count;
  shape.packs = packs;
  shape.first_index = wave_index() * packs * kRowsPerPack * wave_size() + wave_lane();
  const u32 from_here = count - min(count, shape.first_index);
  shape.rows_held = min((from_here + wave_size() - 1u) / wave_size(), packs * kRowsPerPack);
  return shape;
}

FUNCTION TileShape full_shape(u32 count) { return shape_in_packs(count, kPacks); }

FUNCTION TileShape tight_shape(u32 count) {
  return shape_in_packs(count, divide_up(count, kRowsPerPack * kGroupSize));
}

FUNCTION u32 index_at(TileShape shape, u32 row) { return shape.first_index + row * wave_size(); }

// The same for every lane.
FUNCTION bool is_in_use(TileShape shape, u32 row) { return row / kRowsPerPack < shape.packs; }

FUNCTION bool holds_key(TileShape shape, u32 row) { return row < shape.rows_held; }

FUNCTION u64 item_address(u64 array, u32 index) { return array + u64(index) * u64(ITEM_BITS / 8); }

// Padding gets `filler`. With the lane in the pointer, each row is a constant offset.
FUNCTION Items load_keys(u64 array, u32 start, TileShape shape, Item filler) {
  const ConstItemPtr from = ConstItemPtr(item_address(array, start + shape.first_index));
  Items keys;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    keys.of[row] = filler;
    if (holds_key(shape, row)) keys.of[row] = load(from, row * wave_size());
  }
  return keys;
}

FUNCTION void store_keys(u64 array, u32 start, TileShape shape, Items keys) {
  const ItemPtr to = ItemPtr(item_address(array, start + shape.first_index));
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (holds_key(shape, row)) store(to, row * wave_size(), keys.of[row]);
  }
}

// One load for the wave, all of which must call it.
FUNCTION Item load_for_wave(u64 array, u32 index) {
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
    // An integer's rank is its bits with some flipped, which takes a third of the instructions.
    const Item flipped = rank_of(Item(0), order);
    const Item kept = ~Item(0) >> (u32(ITEM_BITS) - order.bit_count);
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      ranks.of[row] = ((keys.of[row] >> order.begin_bit) & kept) ^ flipped;
    }
  }
  return ranks;
}

DIALECT_END

#endif
