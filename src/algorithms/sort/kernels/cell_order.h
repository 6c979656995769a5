// Brings a leaf nearly into order in one step. Its keys are counted into cells by interpolation, so
// that only the few in each cell remain to be compared.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_CELL_ORDER_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_CELL_ORDER_H

#include "algorithms/sort/kernels/differing_bits.h"
#include "algorithms/sort/kernels/tasks.h"
#include "algorithms/sort/kernels/tile_exchange.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

// The cells are words of `sh_exchange`. An odd number for each lane avoids bank conflicts.
const u32 kCellsPerLane = u32(CELLS_PER_LANE);
const u32 kCells = kCellsPerLane * kGroupSize;

// A key's state has its cell, and later that cell's start, from this bit up. Its low bits get the
// key's slot: its turn among the cell's atomics.
const u32 kCellShift = 19u;
const u32 kBelowCell = (1u << kCellShift) - 1u;

const u32 kInvertedLowest = 0u;
const u32 kHighest = 1u;
const u32 kFullestCell = 2u;
const u32 kMaxima = 3u;
SHARED_ARRAY(u32, sh_maxima, kMaxima);

// Every lane must call it, with a barrier before `spread_of`.
FUNCTION void clear_cells() {
  UNROLL
  for (u32 i = 0u; i < kCellsPerLane; ++i) sh_exchange[i * kGroupSize + group_lane()] = 0u;
  if (group_lane() < kMaxima) sh_maxima[group_lane()] = 0u;
}

// Padding repeats the last key, so that it leaves the range as it is.
FUNCTION Items load_leaf(u64 array, Leaf leaf) {
  TileShape shape = full_shape(leaf.count);
  if (shape.rows_held == kRows) {
    shape.rows_held = kRows;
    return load_keys(array, leaf.start, shape, Item(0));
  }
  const ConstItemPtr from = ConstItemPtr(item_address(array, leaf.start));
  Items keys;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    keys.of[row] = load(from, min(index_at(shape, row), leaf.count - 1u));
  }
  return keys;
}

// Maps the leading 32 bits that vary in a leaf to offsets that nearly fill a word.
struct Spread {
  u32 dropped_bits;
  u32 lowest;
  u32 range;  // Zero only if all keys are equal.
  u32 scale;
  u32 stretch;  // Times 2^-12, it is what the offsets still lack: 1 to 2.
};

// `bits` come from `ordered_bits`. Every lane must call it.
FUNCTION Spread spread_of(Items bits, u64 array, Leaf leaf, KeyOrder order) {
  Spread spread;
  spread.dropped_bits = 0u;
  if (ITEM_BITS == 64) {
    const Item first = rank_of(load_and_broadcast(array, leaf.start), order) << order.begin_bit;
    const u32 high_bits = u32(u64(group_or(bits_differing_from(bits, first))) >> 32);
    if (high_bits != 0u) spread.dropped_bits = highest_bit(high_bits) + 1u;
  }
  u32 lowest = ~0u;
  u32 highest = 0u;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    lowest = min(lowest, u32(bits.of[row] >> spread.dropped_bits));
    highest = max(highest, u32(bits.of[row] >> spread.dropped_bits));
  }
  shared_atomic_max(sh_maxima[kInvertedLowest], ~lowest);
  shared_atomic_max(sh_maxima[kHighest], highest);
  group_barrier();
  spread.lowest = ~u32(sh_maxima[kInvertedLowest]);
  spread.range = sh_maxima[kHighest] - spread.lowest;
  spread.scale = 1u << (31u - highest_bit(max(spread.range, 1u)));
  spread.stretch = (1u << 28) / ((spread.range * spread.scale >> 16) + 1u);
  return spread;
}

// The high word is the key's cell, of `cells`, and the low word its fraction of that cell.
FUNCTION u64 interpolate(Item bits, Spread spread, u32 cells) {
  const u32 offset = (u32(bits >> spread.dropped_bits) - spread.lowest) * spread.scale;
  return u64(offset) * u64(cells * spread.stretch >> 12);
}

// Adds each key's slot to its state, and turns the cells' counts into their starts. Returns the
// size of the fullest. Every lane must call it.
FUNCTION u32 count_into_cells(INOUT(Words) states, TileShape shape) {
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (holds_key(shape, row)) {
      states.of[row] += shared_atomic_add(sh_exchange[states.of[row] >> kCellShift], 1u);
    }
  }
  group_barrier();

  const u32 first = group_lane() * kCellsPerLane;
  u32 total = 0u;
  u32 fullest = 0u;
  UNROLL
  for (u32 i = 0u; i < kCellsPerLane; ++i) {
    const u32 size = sh_exchange[first + i];
    total += size;
    fullest = max(fullest, size);
  }
  shared_atomic_max(sh_maxima[kFullestCell], fullest);
  u32 start = group_sum(total).before;
  UNROLL
  for (u32 i = 0u; i < kCellsPerLane; ++i) {
    const u32 size = sh_exchange[first + i];
    sh_exchange[first + i] = start;
    start += size;
  }
  group_barrier();
  return sh_maxima[kFullestCell];
}

// Replaces each key's cell by its start. Padding stays where it is. `sh_exchange` is free on
// return.
FUNCTION void look_up_starts(INOUT(Words) states, TileShape shape) {
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    const u32 state = states.of[row];
    states.of[row] = index_at(shape, row) << kCellShift;
    if (holds_key(shape, row)) {
      states.of[row] = u32(sh_exchange[state >> kCellShift]) << kCellShift | (state & kBelowCell);
    }
  }
  group_barrier();
}

DIALECT_END

#endif
