// Takes leaves from a counter, and sorts each in shared memory with LSD passes over the bits that
// vary in it. A leaf of several segments gets one more pass, by segment.
#include "algorithms/sort/kernels/differing_bits.h"
#include "algorithms/sort/kernels/tile_order.h"
#include "algorithms/sort/kernels/tile_settle.h"

DIALECT_BEGIN

// Each key carries a tag: its index in the leaf, and above that its segment there. Values then
// move only once, at the end.
const u32 kTagSegmentShift = 16u;
const u32 kTagIndexMask = (1u << kTagSegmentShift) - 1u;

// Two passes leave few of a tile's keys tied; settling pays where it replaces three or more.
const u32 kLeadingBits = 2u * kDigitBits;
const u32 kMostBitsWithoutSettling = 32u;

SHARED_ARRAY(u32, sh_leaf_index, 1u);
SHARED_ARRAY(u32, sh_segment_starts, kGroupSize);

// A barrier must come before they are used.
FUNCTION void load_segment_starts(SegmentLayout segments, Leaf leaf) {
  u32 start = group_lane() == 0u ? 0u : ~0u;
  if (group_lane() != 0u && group_lane() < leaf.segment_count) {
    start = segment_start(segments, leaf.first_segment + group_lane()) - leaf.start;
  }
  sh_segment_starts[group_lane()] = start;
}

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

// What a leaf still needs, in this order.
struct LeafPlan {
  Item key_bits;
  u32 settle_shift;  // Not zero while only the bits from here up are being sorted.
  u32 segment_bits;
};

FUNCTION LeafPlan plan_leaf(Leaf leaf, Item differing) {
  LeafPlan plan;
  plan.key_bits = differing;
  plan.settle_shift = 0u;
  plan.segment_bits = (1u << highest_bit(2u * leaf.segment_count - 1u)) - 1u;
  if (u32(ITEM_BITS) > kMostBitsWithoutSettling && differing != Item(0) &&
      leaf.segment_count == 1u) {
    const u32 end_bit = highest_bit_wide(u64(differing)) + 1u;
    if (end_bit - lowest_bit_wide(u64(differing)) > kMostBitsWithoutSettling) {
      plan.settle_shift = end_bit - kLeadingBits;
      plan.key_bits = differing >> plan.settle_shift << plan.settle_shift;
    }
  }
  return plan;
}

// Takes the next pass off the plan, and gives each key's position after it.
FUNCTION Words next_pass(INOUT(LeafPlan) plan, Items keys, Words tags, TileShape shape,
                         KeyOrder order, Item differing) {
  if (u32(ITEM_BITS) > kMostBitsWithoutSettling && plan.key_bits == Item(0) &&
      plan.settle_shift != 0u) {
    const Settled settled = settle_tile(ranks_of(keys, order), shape, plan.settle_shift);
    plan.settle_shift = 0u;
    if (settled.succeeded) return settled.positions;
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
  if (leaf.place == kInInput) {
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      values.low.of[row] = origins.of[row] - sh_segment_starts[tags.of[row] >> kTagSegmentShift];
    }
  } else {
    values = load_values(values_in(arrays, leaf.place), arrays.value_bytes, leaf.start, shape);
    exchange_values(values, arrays.value_bytes, shape, own_indices(shape), origins);
  }
  const u64 own_offset = u64(leaf.start + shape.first_index) * u64(arrays.value_bytes);
  store_values(arrays.output_values.address + own_offset, arrays.value_bytes, row_offsets(), shape,
               values);
}

FUNCTION void sort_leaf(SortLeavesArgs args, Leaf leaf) {
  const SortArrays arrays = args.arrays;
  const TileShape shape = tight_shape(leaf.count);
  const Item first_key = load_for_wave(keys_in(arrays, leaf.place), leaf.start);
  Items keys = load_keys(keys_in(arrays, leaf.place), leaf.start, shape, first_key);
  load_segment_starts(args.segments, leaf);
  const Item differing =
      group_or(bits_unlike(ranks_of(keys, args.order), rank_of(first_key, args.order)));

  Words tags = tags_of(leaf, shape);
  const bool needs_tags = arrays.value_bytes != 0u || leaf.segment_count > 1u;
  LeafPlan plan = plan_leaf(leaf, differing);
  while (plan.key_bits != Item(0) || plan.settle_shift != 0u || plan.segment_bits != 0u) {
    const Words positions = next_pass(plan, keys, tags, shape, args.order, differing);
    exchange_keys(keys, shape, positions);
    if (needs_tags) exchange_words(tags, shape, positions, own_indices(shape));
  }

  leaf = leaf_of(fetched_task());  // So that it takes no registers during the passes.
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
