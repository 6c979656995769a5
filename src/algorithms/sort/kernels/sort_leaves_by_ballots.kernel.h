// Sorts each leaf in shared memory with LSD passes over the bits that differ within it, ranking by
// ballots. A leaf of several segments gets a final pass by segment.
#include "algorithms/sort/kernels/ballot_order.h"
#include "algorithms/sort/kernels/differing_bits.h"
#include "algorithms/sort/kernels/leaf.h"
#include "algorithms/sort/kernels/task_queue.h"
#include "algorithms/sort/kernels/tile_ties.h"

DIALECT_BEGIN

// After two passes over the leading bits, few of a tile's keys are tied. `sort_ties` then pays off
// where it replaces three or more passes.
const u32 kPrefixBits = 2u * kDigitBits;
const u32 kMaxRadixOnlyBits = 32u;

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
  plan.segment_bits = segment_bits_of(leaf);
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

  store_leaf_items(arrays, tight_shape(current_leaf().count), keys, tags);
}

FUNCTION void kernel_main(Launch launch, SortLeavesArgs args) {
  for (u32 task = launch.group; task != kNoTask; task = next_task(launch, task)) {
    sort_leaf(args, leaf_of(fetch_task(args.leaves, task)));
  }
}

DIALECT_END
