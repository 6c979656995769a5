// Orders a leaf in one step. Its keys are counted into about as many cells as a tile has keys, by
// interpolation, and each is then compared with the few others in its cell.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_CELL_ORDER_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_CELL_ORDER_H

#include "algorithms/sort/kernels/leaf.h"
#include "algorithms/sort/kernels/tile_bins.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

// The cells are the words of `sh_exchange`, and the last is the padding's.
const u32 kCellsPerLane = kExchangeWords / kGroupSize;
const u32 kPaddingCell = kExchangeWords - 1u;

// A wave compares for as long as its fullest cell needs. Past this, radix passes cost less.
const u32 kMaxCellKeys = 16u;

// A key's ticket is `start << kStartShift | fraction << kIndexBits | index`, with the low bits of
// its cell's start and the leading bits of its place within the cell. Tickets are distinct, and
// equal keys' are in their stable order. Of two tickets less than kUsualCellKeys places apart, the
// sign of the difference tells which comes first, also across cells.
const u32 kIndexBits = 12u;
const u32 kIndexMask = (1u << kIndexBits) - 1u;
const u32 kStartBits = 3u;
const u32 kStartShift = 32u - kStartBits;
const u32 kUsualCellKeys = 1u << (kStartBits - 1u);

// A key's state is first `cell << kPlaceBits | slot`, where the slot is its turn among the cell's
// atomics. It then becomes `size << kSizeShift | start << kPlaceBits | start + slot`.
const u32 kPlaceBits = kIndexBits + 1u;
const u32 kPlaceMask = (1u << kPlaceBits) - 1u;
const u32 kSizeShift = 2u * kPlaceBits;

// The lowest is kept inverted, so that both start from zero.
SHARED_ARRAY(u32, sh_extremes, 2u);

// Every lane must call it, with a barrier before `order_by_cells`.
FUNCTION void clear_cells() {
  UNROLL
  for (u32 i = 0u; i < kCellsPerLane; ++i) sh_exchange[i * kGroupSize + group_lane()] = 0u;
  if (group_lane() < 2u) sh_extremes[group_lane()] = 0u;
}

// The leading 32 bits that vary, less their lowest value, and stretched to nearly fill a word.
struct Offsets {
  Words of_key;
  u32 range;
  u32 stretch;  // Times 2^-12, it is what they still lack for that: 1 to 2.
};

FUNCTION Offsets offsets_of(Items bits, u32 dropped_bits) {
  Offsets offsets;
  u32 lowest = ~0u;
  u32 highest = 0u;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    offsets.of_key.of[row] = u32(bits.of[row] >> dropped_bits);
    lowest = min(lowest, offsets.of_key.of[row]);
    highest = max(highest, offsets.of_key.of[row]);
  }
  shared_atomic_max(sh_extremes[0], ~lowest);
  shared_atomic_max(sh_extremes[1], highest);
  group_barrier();
  lowest = ~u32(sh_extremes[0]);
  const u32 range = max(sh_extremes[1] - lowest, 1u);
  const u32 scale = 1u << (31u - highest_bit(range));
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    offsets.of_key.of[row] = (offsets.of_key.of[row] - lowest) * scale;
  }
  offsets.range = range;
  offsets.stretch = (1u << 28) / ((range * scale >> 16) + 1u);
  return offsets;
}

FUNCTION u32 high_product(u32 a, u32 b) { return u32(u64(a) * u64(b) >> 32); }

struct CellKeys {
  Words states;
  Words tickets;
};

// Each segment has a cell for each of its keys, and a lone one has all the cells.
FUNCTION CellKeys interpolate(Offsets offsets, Leaf leaf, TileShape shape) {
  CellKeys keys;
  if (leaf.segment_count == 1u) {
    const u32 cells = kPaddingCell * offsets.stretch >> 12;
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      keys.states.of[row] = high_product(offsets.of_key.of[row], cells);
      keys.tickets.of[row] = offsets.of_key.of[row] * cells;
    }
  } else {
    const Words tags = tags_of(leaf, shape);
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      const u32 segment = tags.of[row] >> kTagSegmentShift;
      const u32 start = start_in_leaf(segment);
      const u32 length = end_in_leaf(segment, leaf) - start;
      const u32 cells = length * offsets.stretch >> 12;
      keys.states.of[row] = start + high_product(offsets.of_key.of[row], cells);
      keys.tickets.of[row] = offsets.of_key.of[row] * cells;
    }
  }
  keys.states = with_padding(keys.states, shape, kPaddingCell);
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    keys.tickets.of[row] =
        ((keys.tickets.of[row] >> kStartBits & ~kIndexMask) | shape.first_index) +
        row_offset(shape, row);
  }
  return keys;
}

// Turns each cell's count into its size and start. Returns false if one is too full.
FUNCTION bool scan_cells() {
  const u32 first = group_lane() * kCellsPerLane;
  u32 total = 0u;
  u32 fullest = 0u;
  if (group_lane() == kGroupSize - 1u) sh_exchange[kPaddingCell] = 0u;
  UNROLL
  for (u32 i = 0u; i < kCellsPerLane; ++i) {
    const u32 size = sh_exchange[first + i];
    total += size;
    fullest = max(fullest, size);
  }
  const GroupSum sum = group_sum(total + (fullest > kMaxCellKeys ? 1u << kPlaceBits : 0u));
  if (sum.total > kPlaceMask) return false;
  const u32 in_both_fields = (1u << kPlaceBits) + 1u;
  u32 start = sum.before * in_both_fields;
  UNROLL
  for (u32 i = 0u; i < kCellsPerLane; ++i) {
    const u32 size = sh_exchange[first + i];
    sh_exchange[first + i] = (size << kSizeShift) + start;
    start += size * in_both_fields;
  }
  return true;
}

// Padding's cell has no size, so it keeps its slot.
FUNCTION u32 position_in_cell(u32 state, u32 ticket) {
  const u32 start = (state >> kPlaceBits) & kPlaceMask;
  const u32 size = state >> kSizeShift;
  u32 position = start;
  UNROLL
  for (u32 i = 0u; i < kUsualCellKeys; ++i) position += (sh_exchange[start + i] - ticket) >> 31;
  // Counted down by shifts, since nvcc would unroll a plain loop in every row.
  u32 next = start + kUsualCellKeys;
  for (u32 left = (1u << size) >> kUsualCellKeys; left > 1u; left >>= 1) {
    position += (sh_exchange[next] - ticket) >> 31;
    ++next;
  }
  return size == 0u ? state & kPlaceMask : position;
}

struct CellOrder {
  Words positions;
  bool succeeded;  // Uniform across the workgroup. False if a cell is too full.
  // False if tickets have too few bits, so that keys that nearly tie may be left as they were.
  bool is_exact;
};

// Each key's position in the stably sorted leaf. `differing` is not zero, and is in the place of
// `ordered_bits`. `sh_exchange` is free on return.
FUNCTION CellOrder order_by_cells(Items bits, Item differing, Leaf leaf, TileShape shape) {
  const u32 dropped_bits = ITEM_BITS == 32 ? 0u : max(highest_bit_wide(u64(differing)), 31u) - 31u;
  const Offsets offsets = offsets_of(bits, dropped_bits);
  CellKeys cell_keys = interpolate(offsets, leaf, shape);
  UNROLL
  for (u32 pack = 0u; pack < kPacks; ++pack) {
    if (pack < shape.packs) {
      UNROLL
      for (u32 row = pack * kRowsPerPack; row < (pack + 1u) * kRowsPerPack; ++row) {
        const u32 cell = cell_keys.states.of[row];
        cell_keys.states.of[row] = (cell << kPlaceBits) + shared_atomic_add(sh_exchange[cell], 1u);
      }
    }
  }
  group_barrier();
  CellOrder order;
  order.positions = zero_words();
  // With at least 2^kIndexBits cells, a cell and a fraction hold kStartShift bits of an offset.
  order.is_exact =
      dropped_bits == 0u && leaf.segment_count == 1u && offsets.range >> kStartShift == 0u;
  order.succeeded = scan_cells();
  if (!order.succeeded) return order;
  group_barrier();

  Words states = cell_keys.states;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    const u32 state = states.of[row];
    if (is_in_use(shape, row))
      states.of[row] = sh_exchange[state >> kPlaceBits] + (state & kPlaceMask);
  }
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (is_in_use(shape, row)) {
      cell_keys.tickets.of[row] |= states.of[row] >> kPlaceBits << kStartShift;
      sh_exchange[states.of[row] & kPlaceMask] = cell_keys.tickets.of[row];
    }
  }
  const u32 beyond = shape.packs * kRowsPerPack * kGroupSize + group_lane();
  if (group_lane() < kUsualCellKeys) sh_exchange[beyond] = beyond << kStartShift;
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (is_in_use(shape, row)) {
      order.positions.of[row] = position_in_cell(states.of[row], cell_keys.tickets.of[row]);
    }
  }
  group_barrier();
  return order;
}

DIALECT_END

#endif
