// Takes leaves from an atomic counter, and sorts each in shared memory with LSD passes over the
// bits that differ within it. A leaf of several segments gets a final pass by segment.
#include "algorithms/sort/kernels/differing_bits.h"
#include "algorithms/sort/kernels/tile_order.h"
#include "algorithms/sort/kernels/tile_ties.h"

DIALECT_BEGIN

// Each key carries a tag, `segment << 16 | original index`, both relative to the leaf. Values are
// permuted by it once, at the end, rather than in every pass.
const u32 kTagSegmentShift = 16u;
const u32 kTagIndexMask = (1u << kTagSegmentShift) - 1u;

// After two passes over the leading bits, few of a tile's keys are tied. `sort_ties` then pays off
// where it replaces three or more passes.
const u32 kPrefixBits = 2u * kDigitBits;
const u32 kMaxRadixOnlyBits = 32u;

SHARED_ARRAY(u32, sh_leaf_index, 1u);
SHARED_ARRAY(u32, sh_segment_starts, kGroupSize);

// Stages the leaf's segment offsets in shared memory. The caller must put a barrier before their
// use.
FUNCTION void load_segment_starts(SegmentLayout segments, Leaf leaf) {
  u32 start = group_lane() == 0u ? 0u : ~0u;
  if (group_lane() != 0u && group_lane() < leaf.segment_count) {
    start = segment_start(segments, leaf.first_segment + group_lane()) - leaf.start;
  }
  sh_segment_starts[group_lane()] = start;
}

// Finds each key's segment by binary search.
FUNCTION Words tags_of(Leaf leaf, TileShape shape) {
  Words tags = own_indices(shape);
  for (u32 step = (1u << highest_bit(2u * leaf.segment_count - 1u)) / 2u; step != 0u; step /= 2u) {
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      const u32 further = (tags.of[row] >> kTagSegmentShift) + step;
      if (sh_segment_starts[further] <= index_at(shape, row)) {
        tags.of[row] += step << kTagSegmentShift;
      }
    }
  }
  return tags;
}

// The passes that a leaf still needs, in this order.
struct LeafPlan {
  Item key_bits;
  // If not zero, radix passes cover only the bits from here up, and `sort_ties` follows.
  u32 prefix_shift;
  u32 segment_bits;
};

FUNCTION LeafPlan plan_leaf(Leaf leaf, Item differing) {
  LeafPlan plan;
  plan.key_bits = differing;
  plan.prefix_shift = 0u;
  plan.segment_bits = (1u << highest_bit(2u * leaf.segment_count - 1u)) - 1u;
  if (u32(ITEM_BITS) > kMaxRadixOnlyBits && differing != Item(0) && leaf.segment_count == 1u) {
    const u32 end_bit = highest_bit_wide(u64(differing)) + 1u;
    if (end_bit - lowest_bit_wide(u64(differing)) > kMaxRadixOnlyBits) {
      plan.prefix_shift = end_bit - kPrefixBits;
      plan.key_bits = differing >> plan.prefix_shift << plan.prefix_shift;
    }
  }
  return plan;
}

// Removes the next pass from the plan, and returns each key's position after that pass.
FUNCTION Words next_pass(INOUT(LeafPlan) plan, Items keys, Words tags, TileShape shape,
                         KeyOrder order, Item differing) {
  if (u32(ITEM_BITS) > kMaxRadixOnlyBits && plan.key_bits == Item(0) && plan.prefix_shift != 0u) {
    const SortedTies ties = sort_ties(ranks_of(keys, order), shape, plan.prefix_shift);
    plan.prefix_shift = 0u;
    if (ties.succeeded) return ties.positions;
    plan.key_bits = differing;
  }

  Digit digit;
  Digits digits;
  if (plan.key_bits != Item(0)) {
    digit = digit_at(u64(plan.key_bits), lowest_bit_wide(u64(plan.key_bits)));
    plan.key_bits &= ~Item(bits_of(digit));
    digits = digits_of(keys, order, shape, digit);
  } else {
    digit.shift = kTagSegmentShift;
    digit.mask = plan.segment_bits;
    plan.segment_bits = 0u;
    Items items;
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) items.of[row] = Item(tags.of[row]);
    digits = pack_digits(items, shape, digit, 0u);
  }
  return order_tile(digits, shape, digit.mask).positions;
}

FUNCTION void store_leaf_values(SortArrays arrays, Leaf leaf, TileShape shape, Words tags) {
  Words origins;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) origins.of[row] = tags.of[row] & kTagIndexMask;

  Values values = zero_values();
  if (leaf.location == kInInput) {
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      values.low.of[row] = origins.of[row] - sh_segment_starts[tags.of[row] >> kTagSegmentShift];
    }
  } else {
    values = load_values(values_in(arrays, leaf.location), arrays.value_bytes, leaf.start, shape);
    exchange_values(values, arrays.value_bytes, shape, own_indices(shape), origins);
  }
  const u64 own_offset = u64(leaf.start + shape.first_index) * u64(arrays.value_bytes);
  store_values(arrays.output_values.address + own_offset, arrays.value_bytes, row_offsets(), shape,
               values);
}

FUNCTION void sort_leaf(SortLeavesArgs args, Leaf leaf) {
  const SortArrays arrays = args.arrays;
  const TileShape shape = tight_shape(leaf.count);
  const Item first_key = load_and_broadcast(keys_in(arrays, leaf.location), leaf.start);
  Items keys = load_keys(keys_in(arrays, leaf.location), leaf.start, shape, first_key);
  load_segment_starts(args.segments, leaf);
  const Item differing =
      group_or(bits_differing_from(ranks_of(keys, args.order), rank_of(first_key, args.order)));

  Words tags = tags_of(leaf, shape);
  const bool needs_tags = arrays.value_bytes != 0u || leaf.segment_count > 1u;
  LeafPlan plan = plan_leaf(leaf, differing);
  while (plan.key_bits != Item(0) || plan.prefix_shift != 0u || plan.segment_bits != 0u) {
    const Words positions = next_pass(plan, keys, tags, shape, args.order, differing);
    exchange_keys(keys, shape, positions);
    if (needs_tags) exchange_words(tags, shape, positions, own_indices(shape));
  }

  leaf = leaf_of(fetched_task());  // Reloaded, so that it takes no registers during the passes.
  if (keeps_keys(arrays)) store_keys(arrays.output_keys.address, leaf.start, shape, keys);
  if (arrays.value_bytes != 0u) store_leaf_values(arrays, leaf, shape, tags);
}

FUNCTION void kernel_main(Launch launch, SortLeavesArgs args) {
  for (u32 turn = 0u; turn < kMaxLeavesPerGroup; ++turn) {
    if (group_lane() == 0u) sh_leaf_index[0] = add_to_counter(launch, args.work_counter, 1u);
    group_barrier();
    const u32 index = sh_leaf_index[0];
    if (index >= read_counter(launch, args.leaf_counter)) break;
    sort_leaf(args, leaf_of(fetch_task(args.leaves, index)));
  }
}

DIALECT_END
