// Turns runs of keys into later work: buckets for the next round, and leaves.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_HAND_OUT_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_HAND_OUT_H

#include "algorithms/sort/kernels/tasks.h"

DIALECT_BEGIN

// One for each lane, each starting where the previous lane's ends. Any may be empty.
struct Run {
  u32 start;
  u32 count;
  u32 place;
  u64 unsorted;  // The bits that may still be out of order; at least one.
};

// Partitioning pays if the keys, spread evenly, would reach leaves before the digits run out.
FUNCTION bool should_partition(WorkLists lists, u32 count, u32 digits) {
  if (lists.may_partition == 0u || digits == 1u) return false;
  return digits > 4u || count >> (kDigitBits * (digits - 1u)) <= lists.tile_keys;
}

// Every lane must call it. A run that fits in a tile is ignored.
FUNCTION void hand_out_bucket(Launch launch, WorkLists lists, Run run) {
  const bool large = run.count > lists.tile_keys;
  const u32 tiles = large ? divide_up(run.count, lists.tile_keys) : 0u;
  const u32 strips = divide_up(tiles, tiles_per_strip(tiles));
  const u32 index = extend_grid(launch, lists.bucket_grid, large ? 1u : 0u);

  Bucket bucket;
  bucket.first_strip = extend_grid(launch, lists.strip_grid, strips);
  bucket.first_row = reserve_entries(launch, lists.row_counter, tiles).first;
  if (!large) return;

  // Either step shortens the span of unsorted bits by a whole digit, which bounds the rounds.
  const u32 lowest = lowest_bit_wide(run.unsorted);
  const u32 highest = highest_bit_wide(run.unsorted);
  bucket.partitions = should_partition(lists, run.count, (highest - lowest) / kDigitBits + 1u);
  bucket.digit = digit_at(run.unsorted, bucket.partitions ? highest + 1u - kDigitBits : lowest);
  bucket.sorted_bits = lowest;
  bucket.differing = 0ul;
  bucket.start = run.start;
  bucket.count = run.count;
  bucket.place = run.place;
  store_bucket(lists.buckets, index, bucket);
  for (u32 strip = 0u; strip < strips; ++strip) {
    store(lists.strip_buckets, bucket.first_strip + strip, index);
  }
}

SHARED_ARRAY(u32, sh_run_starts, kGroupSize + 1u);
SHARED_ARRAY(u32, sh_leaf_ends, kGroupSize);

// The first run that would not fit in a leaf that starts with this lane's.
FUNCTION u32 end_of_leaf(u32 start, u32 tile_keys) {
  u32 end = group_lane();
  UNROLL
  for (u32 level = 0u; level <= kDigitBits; ++level) {
    const u32 further = min(end + (kGroupSize >> level), kGroupSize);
    if (sh_run_starts[further] - start <= tile_keys) end = further;
  }
  return end;
}

// Packs the runs that fit into as few leaves as possible. If `are_segments`, this lane's run is
// the segment `global_lane`. Every lane must call it, once.
FUNCTION void hand_out_leaves(Launch launch, WorkLists lists, Run run, bool are_segments) {
  const u32 lane = group_lane();
  sh_run_starts[lane] = run.start;
  if (lane == kGroupSize - 1u) sh_run_starts[kGroupSize] = run.start + run.count;
  group_barrier();
  const u32 end = end_of_leaf(run.start, lists.tile_keys);
  sh_leaf_ends[lane] = max(end, lane + 1u);
  group_barrier();
  u32 opener = 0u;
  while (opener < lane) opener = sh_leaf_ends[opener];

  Leaf leaf;
  leaf.start = run.start;
  leaf.count = opener == lane ? sh_run_starts[end] - run.start : 0u;
  leaf.place = run.place;
  leaf.first_segment = global_lane(launch);
  leaf.segment_count = are_segments && leaf.count != run.count ? end - lane : 1u;

  const Reservation entry = reserve_entries(launch, lists.leaf_counter, min(leaf.count, 1u));
  if (entry.wave_end != 0u) raise_grid(launch, lists.leaf_grid, groups_for_leaves(entry.wave_end));
  if (leaf.count != 0u) store_leaf(lists.leaves, entry.first, leaf);
}

DIALECT_END

#endif
