// A leaf's segments, and the writing of its sorted keys and values.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_LEAF_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_LEAF_H

#include "algorithms/sort/kernels/tasks.h"
#include "algorithms/sort/kernels/tile_exchange.h"

DIALECT_BEGIN

// Each key carries a tag, `segment << 16 | original index`, both relative to the leaf. Values are
// permuted by it once, at the end, rather than in every pass.
const u32 kTagSegmentShift = 16u;
const u32 kTagIndexMask = (1u << kTagSegmentShift) - 1u;

// The tag of each segment's first key. After the leaf's last segment, all bits are set.
SHARED_ARRAY(u32, sh_first_tags, kGroupSize + 1u);

FUNCTION u32 start_in_leaf(u32 segment) { return sh_first_tags[segment] & kTagIndexMask; }
FUNCTION u32 end_in_leaf(u32 segment, Leaf leaf) {
  return min(start_in_leaf(segment + 1u), leaf.count);
}

// Reading the leaf again saves holding it, and what follows from it, in registers.
FUNCTION Leaf current_leaf() { return leaf_of(fetched_task()); }

// Stages the leaf's segment offsets in shared memory. The caller must put a barrier before their
// use.
FUNCTION void load_segment_starts(SegmentLayout segments, Leaf leaf) {
  const u32 segment = group_lane();
  u32 tag = segment == 0u ? 0u : ~0u;
  if (segment != 0u && segment < leaf.segment_count) {
    tag = (segment << kTagSegmentShift) + segment_start(segments, leaf.first_segment + segment) -
          leaf.start;
  }
  sh_first_tags[segment] = tag;
  if (segment == 0u) sh_first_tags[kGroupSize] = ~0u;
}

// A mask of the bits that the leaf's segments are numbered with.
FUNCTION u32 segment_bits_of(Leaf leaf) {
  return (1u << highest_bit(2u * leaf.segment_count - 1u)) - 1u;
}

// Finds each key's segment by binary search.
FUNCTION Words tags_of(Leaf leaf, TileShape shape) {
  Words tags = own_indices(shape);
  for (u32 step = (segment_bits_of(leaf) + 1u) / 2u; step != 0u; step /= 2u) {
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      const u32 further = tags.of[row] + (step << kTagSegmentShift);
      if (sh_first_tags[further >> kTagSegmentShift] <= further) tags.of[row] = further;
    }
  }
  return tags;
}

FUNCTION void store_leaf_values(SortArrays arrays, Leaf leaf, TileShape shape, Words tags) {
  Words origins;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) origins.of[row] = tags.of[row] & kTagIndexMask;

  Values values = zero_values();
  if (leaf.location == kInInput) {
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      values.low.of[row] = tags.of[row] - sh_first_tags[tags.of[row] >> kTagSegmentShift];
    }
  } else {
    values = load_values(values_in(arrays, leaf.location), arrays.value_bytes, leaf.start, shape);
    exchange_values(values, arrays.value_bytes, shape, own_indices(shape), origins);
  }
  const u64 own_offset = u64(leaf.start + shape.first_index) * u64(arrays.value_bytes);
  store_values(arrays.output_values.address + own_offset, arrays.value_bytes, row_offsets(shape),
               shape, values);
}

FUNCTION void store_leaf_items(SortArrays arrays, TileShape shape, Items keys, Words tags) {
  const Leaf leaf = current_leaf();
  if (keeps_keys(arrays)) store_keys(arrays.output_keys.address, leaf.start, shape, keys);
  if (arrays.value_bytes != 0u) store_leaf_values(arrays, leaf, shape, tags);
}

DIALECT_END

#endif
