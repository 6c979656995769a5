// Sorts each leaf in shared memory by counting its keys into cells. A leaf whose keys crowd into a
// few cells takes LSD passes instead, over the bits that differ within it, and then one by segment.
#include "algorithms/sort/kernels/atomic_order.h"
#include "algorithms/sort/kernels/cell_order.h"
#include "algorithms/sort/kernels/differing_bits.h"
#include "algorithms/sort/kernels/task_queue.h"

DIALECT_BEGIN

// Counts the places where a key is below the one before it. Only a segment's start may be one.
FUNCTION bool is_in_order(Items bits, Leaf leaf, TileShape shape) {
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (is_in_use(shape, row)) put_item(index_at(shape, row), bits.of[row]);
  }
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

// Returns whether it sorted the keys, and their tags if there are values. If not, both are as
// before.
FUNCTION bool sort_by_cells(INOUT(Items) keys, INOUT(Words) tags, Items bits, Item differing,
                            SortLeavesArgs args, Leaf leaf) {
  const CellOrder cells = order_by_cells(bits, differing, leaf, tight_shape(leaf.count));
  if (!cells.succeeded) return false;
  leaf = current_leaf();
  const TileShape shape = tight_shape(leaf.count);
  exchange_keys(keys, shape, cells.positions);
  if (!cells.is_exact && !is_in_order(ordered_bits(keys, args.order), leaf, shape)) {
    keys = load_keys(keys_in(args.arrays, leaf.location), leaf.start, shape, Item(0));
    return false;
  }
  if (args.arrays.value_bytes != 0u) {
    tags = tags_of(leaf, shape);
    exchange_words(tags, shape, cells.positions, own_indices(shape));
  }
  return true;
}

// `key_bits` are those of the ranks that need sorting.
FUNCTION void sort_by_passes(INOUT(Items) keys, INOUT(Words) tags, Item key_bits,
                             SortLeavesArgs args, Leaf leaf) {
  const KeyOrder order = args.order;
  const bool needs_tags = args.arrays.value_bytes != 0u || leaf.segment_count > 1u;
  const TileShape by_waves = tight_shape(leaf.count);
  const TileShape shape = striped_shape(leaf.count, by_waves.packs, kTeamBits);
  exchange_keys(keys, shape, own_indices(by_waves));
  tags = tags_of(leaf, shape);

  u32 segment_bits = segment_bits_of(leaf);
  while (key_bits != Item(0) || segment_bits != 0u) {
    Words digits;
    if (key_bits != Item(0)) {
      const Digit digit = digit_at(u64(key_bits), lowest_bit_wide(u64(key_bits)));
      key_bits &= ~Item(bits_of(digit));
      digits = digits_in(ordered_bits(keys, order), order, digit);
    } else {
      segment_bits = 0u;
      UNROLL
      for (u32 row = 0u; row < kRows; ++row) digits.of[row] = tags.of[row] >> kTagSegmentShift;
    }
    group_barrier();
    const Words positions =
        positions_in(order_stably(with_padding(digits, shape, kDigitValues - 1u), shape));
    exchange_keys(keys, shape, positions);
    if (needs_tags) exchange_words(tags, shape, positions, own_indices(shape));
  }

  group_barrier();
  exchange_keys(keys, by_waves, own_indices(shape));
  if (needs_tags) exchange_words(tags, by_waves, own_indices(shape), own_indices(by_waves));
}

FUNCTION void sort_leaf(SortLeavesArgs args, Leaf leaf) {
  const SortArrays arrays = args.arrays;
  const TileShape shape = tight_shape(leaf.count);
  const Item first_key = load_and_broadcast(keys_in(arrays, leaf.location), leaf.start);
  Items keys = load_keys(keys_in(arrays, leaf.location), leaf.start, shape, first_key);
  load_segment_starts(args.segments, leaf);
  clear_cells();
  const Items bits = ordered_bits(keys, args.order);
  const Item differing =
      group_or(bits_differing_from(bits, rank_of(first_key, args.order) << args.order.begin_bit));

  // A single pass costs less than cells.
  const bool takes_cells =
      differing != Item(0) && (leaf.segment_count != 1u ||
                               differing >> lowest_bit_wide(u64(differing)) >= Item(kDigitValues));
  Words tags = zero_words();
  if (!takes_cells || !sort_by_cells(keys, tags, bits, differing, args, leaf)) {
    sort_by_passes(keys, tags, differing >> args.order.begin_bit, args, current_leaf());
  }
  store_leaf_items(arrays, keys, tags);
}

FUNCTION void kernel_main(Launch launch, SortLeavesArgs args) {
  Turn turn = first_turn(launch, args.queue);
  for (; turn.task != kNoTask; turn = next_turn(launch, args.queue, turn)) {
    sort_leaf(args, leaf_of(fetch_task(args.leaves, turn.task)));
  }
}

DIALECT_END
