// Sorts each leaf stably. Each key sends a ticket into its cell and through the network, and the
// sorted tickets say where each position's key and value come from.
#include "algorithms/sort/kernels/cell_order.h"
#include "algorithms/sort/kernels/leaf_passes.h"
#include "algorithms/sort/kernels/task_queue.h"

DIALECT_BEGIN

// A ticket is `start << kStartShift | fraction << kIndexBits | index`, with the low bits of its
// cell's start. Tickets are distinct, and equal keys' are in their stable order. The starts that a
// window can meet differ by less than 2^kStartBits, so those bits order its cells.
const u32 kSlotBits = 4u;
const u32 kMaxCellKeys = 1u << kSlotBits;
const u32 kIndexBits = 12u;
const u32 kStartBits = 5u;
const u32 kStartShift = 32u - kStartBits;
const u32 kFractionBits = kStartShift - kIndexBits;

DIALECT_END

#define Entry u32
#define get_entry get_word
#define put_entry put_word
#define entry_origin(first) (((first) + 1u - kMaxCellKeys) << kStartShift)
#include "algorithms/sort/kernels/cell_network.h"

DIALECT_BEGIN

// The fraction lies between the cell and the slot.
FUNCTION u32 state_of(u64 interpolated) {
  return u32(interpolated >> (32u - kFractionBits)) << kSlotBits;
}

// Each segment has a cell for each of its keys, and a lone one has all the cells.
FUNCTION Words states_of(Items bits, Spread spread, Leaf leaf) {
  Words states;
  if (leaf.segment_count == 1u) {
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      states.of[row] = state_of(interpolate(bits.of[row], spread, kCells));
    }
  } else {
    const Words tags = tags_of(leaf, full_shape(leaf.count));
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      const u32 segment = tags.of[row] >> kTagSegmentShift;
      const u32 start = start_in_leaf(segment);
      const u32 length = end_in_leaf(segment, leaf) - start;
      states.of[row] = (start << kCellShift) + state_of(interpolate(bits.of[row], spread, length));
    }
  }
  return states;
}

// The index from which each of this lane's positions takes its key.
FUNCTION Words sort_tickets(Words states, TileShape shape, u32 fullest_cell) {
  look_up_starts(states, shape);
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    const u32 state = states.of[row];
    const u32 ticket = state >> kSlotBits << kIndexBits | index_at(shape, row);
    put_word(padded((state >> kCellShift) + state % kMaxCellKeys), ticket);
  }
  sort_within_cells(shape.count, fullest_cell);
  Words origins;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    origins.of[row] = get_word(padded_index_at(shape, row)) % (1u << kIndexBits);
  }
  return origins;
}

// Counts the places where a key is below the one before it. Only a segment's start may be one.
FUNCTION bool is_in_order(Items bits, Leaf leaf, TileShape shape) {
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) put_item(index_at(shape, row), bits.of[row]);
  group_barrier();
  u32 falls = 0u;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (holds_key(shape, row) && (row != 0u || shape.first_index != 0u)) {
      falls += get_item(index_at(shape, row) - 1u) > bits.of[row] ? 1u : 0u;
    }
  }
  const u32 start = start_in_leaf(group_lane());
  if (start != 0u && start < end_in_leaf(group_lane(), leaf)) {
    falls -= get_item(start - 1u) > get_item(start) ? 1u : 0u;
  }
  return group_sum(falls).total == 0u;
}

// Returns false, with nothing written, if the leaf needs radix passes.
FUNCTION bool sort_by_cells(SortArrays arrays, KeyOrder order, Leaf leaf) {
  const TileShape shape = full_shape(leaf.count);
  const u64 from = keys_in(arrays, leaf.location);
  Items keys = load_leaf(from, leaf);
  const Items bits = ordered_bits(keys, order);
  const Spread spread = spread_of(bits, from, leaf, order);
  // A single pass costs less than cells.
  if (spread.dropped_bits == 0u && spread.range >> order.begin_bit < kDigitValues / 2u)
    return false;
  Words states = states_of(bits, spread, leaf);
  const u32 fullest = count_into_cells(states, shape);
  if (fullest > kMaxCellKeys) return false;

  const Words origins = sort_tickets(states, shape, fullest);
  // With at least 2^kIndexBits cells, a cell and a fraction hold kStartShift bits of an offset.
  const bool is_exact =
      spread.dropped_bits == 0u && leaf.segment_count == 1u && spread.range >> kStartShift == 0u;
  if (keeps_keys(arrays) || !is_exact) {
    group_barrier();
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) put_item(index_at(shape, row), keys.of[row]);
    group_barrier();
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) keys.of[row] = get_item(origins.of[row]);
    if (!is_exact && !is_in_order(ordered_bits(keys, order), current_leaf(), shape)) return false;
  }

  leaf = current_leaf();
  if (keeps_keys(arrays)) store_keys(arrays.output_keys.address, leaf.start, shape, keys);
  if (arrays.value_bytes == 0u) return true;
  // Only argsort needs the segments, which sorting has not changed.
  if (leaf.location != kInInput) leaf.segment_count = 1u;
  Words tags = tags_of(leaf, shape);
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    tags.of[row] = (tags.of[row] & ~kTagIndexMask) | origins.of[row];
  }
  store_leaf_values(arrays, leaf, shape, tags);
  return true;
}

FUNCTION void kernel_main(Launch launch, SortLeavesArgs args) {
  for (u32 task = launch.group; task != kNoTask; task = next_task(launch, task)) {
    clear_cells();
    const Leaf leaf = leaf_of(fetch_task(args.leaves, task));
    load_segment_starts(args.segments, leaf);
    if (!sort_by_cells(args.arrays, args.order, leaf)) {
      sort_by_passes(args.arrays, args.order, current_leaf());
    }
  }
}

DIALECT_END
