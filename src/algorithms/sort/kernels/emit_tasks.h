// Queues unsorted ranges of keys for later kernels: long ones as buckets for the next round, and
// short ones as leaves.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_EMIT_TASKS_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_EMIT_TASKS_H

#include "algorithms/sort/kernels/task_queue.h"
#include "algorithms/sort/kernels/tasks.h"

DIALECT_BEGIN

// A range of keys, which may be empty. Each lane has one, starting where the previous lane's ends.
struct Run {
  u32 start;
  u32 count;
  u32 location;
  u64 unsorted;  // A mask of the bits that are not yet sorted; never zero.
};

// An MSD partition beats an LSD pass if uniformly distributed keys would shrink to leaves before
// the digits run out.
FUNCTION bool should_partition(WorkLists lists, u32 count, u32 digits) {
  if (lists.may_partition == 0u || digits == 1u) return false;
  return digits > 4u || count >> (kDigitBits * (digits - 1u)) <= lists.tile_keys;
}

// Queues this lane's run as a bucket if it is longer than a tile. Every lane must call it.
FUNCTION void emit_bucket(Launch launch, WorkLists lists, Run run) {
  const bool large = run.count > lists.tile_keys;
  const u32 tiles = large ? divide_up(run.count, lists.tile_keys) : 0u;
  const u32 strips = divide_up(tiles, tiles_per_strip(tiles));
  const u32 index = enqueue_tasks(launch, lists.bucket_queue, large ? 1u : 0u);

  Bucket bucket;
  bucket.first_strip = enqueue_tasks(launch, lists.strip_queue, strips);
  bucket.first_row = reserve_entries(launch, lists.row_counter, tiles).first;
  if (!large) return;

  // Both an MSD and an LSD pass remove a whole digit from the unsorted bits, which bounds the
  // rounds.
  const u32 lowest = lowest_bit_wide(run.unsorted);
  const u32 highest = highest_bit_wide(run.unsorted);
  bucket.partitions = should_partition(lists, run.count, (highest - lowest) / kDigitBits + 1u);
  bucket.digit = digit_at(run.unsorted, bucket.partitions ? highest + 1u - kDigitBits : lowest);
  bucket.sorted_bits = lowest;
  bucket.differing = 0ul;
  bucket.start = run.start;
  bucket.count = run.count;
  bucket.location = run.location;
  store_bucket(lists.buckets, index, bucket);
  for (u32 strip = 0u; strip < strips; ++strip) {
    store(lists.strip_buckets, bucket.first_strip + strip, index);
  }
}

SHARED_ARRAY(u32, sh_run_starts, kGroupSize + 1u);
SHARED_ARRAY(u32, sh_leaf_ends, kGroupSize);

// Binary search for the first run that does not fit in a leaf that starts with this lane's.
FUNCTION u32 end_of_leaf(u32 start, u32 tile_keys) {
  u32 end = group_lane();
  UNROLL
  for (u32 level = 0u; level <= kDigitBits; ++level) {
    const u32 further = min(end + (kGroupSize >> level), kGroupSize);
    if (sh_run_starts[further] - start <= tile_keys) end = further;
  }
  return end;
}

// Greedily packs adjacent runs into leaves of at most a tile, and queues them. If `are_segments`,
// this lane's run is segment `global_lane`. Every lane must call it, with a barrier between two
// calls.
FUNCTION void emit_leaves(Launch launch, WorkLists lists, Run run, bool are_segments) {
  const u32 lane = group_lane();
  sh_run_starts[lane] = run.start;
  if (lane == kGroupSize - 1u) sh_run_starts[kGroupSize] = run.start + run.count;
  group_barrier();
  const u32 end = end_of_leaf(run.start, lists.tile_keys);
  sh_leaf_ends[lane] = max(end, lane + 1u);
  group_barrier();
  u32 leaf_head = 0u;
  while (leaf_head < lane) leaf_head = sh_leaf_ends[leaf_head];

  Leaf leaf;
  leaf.start = run.start;
  leaf.count = leaf_head == lane ? sh_run_starts[end] - run.start : 0u;
  leaf.location = run.location;
  leaf.first_segment = global_lane(launch);
  leaf.segment_count = are_segments && leaf.count != run.count ? end - lane : 1u;

  const u32 entry = enqueue_tasks(launch, lists.leaf_queue, min(leaf.count, 1u));
  if (leaf.count != 0u) store_leaf(lists.leaves, entry, leaf);
}

DIALECT_END

#endif
