// Sorts a leaf with LSD passes over the bits that differ within it, and then one by segment. It
// takes the leaves whose keys crowd into a few cells.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_LEAF_PASSES_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_LEAF_PASSES_H

#include "algorithms/sort/kernels/atomic_order.h"
#include "algorithms/sort/kernels/differing_bits.h"
#include "algorithms/sort/kernels/leaf.h"

DIALECT_BEGIN

// It loads the keys again, which saves its callers from holding them.
FUNCTION void sort_by_passes(SortArrays arrays, KeyOrder order, Leaf leaf) {
  const bool needs_tags = arrays.value_bytes != 0u || leaf.segment_count > 1u;
  const TileShape shape = striped_shape(leaf.count, tight_shape(leaf.count).packs, kTeamBits);
  const Item first_key = load_and_broadcast(keys_in(arrays, leaf.location), leaf.start);
  Items keys = load_keys(keys_in(arrays, leaf.location), leaf.start, shape, first_key);
  const Item first_bits = rank_of(first_key, order) << order.begin_bit;
  Item key_bits = group_or(bits_differing_from(ordered_bits(keys, order), first_bits));
  key_bits >>= order.begin_bit;
  Words tags = tags_of(leaf, shape);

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
  store_leaf_items(arrays, shape, keys, tags);
}

DIALECT_END

#endif
