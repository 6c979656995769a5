// Queues unsorted ranges of keys for later kernels: long ones as buckets for the next round, and
// short ones as leaves.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_EMIT_TASKS_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_EMIT_TASKS_H

#include "algorithms/sort/kernels/task_queue.h"
#include "algorithms/sort/kernels/tasks.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

// A range of keys, which may be empty. Each lane has one, starting where the previous lane's ends.
struct Run {
  u32 start;
  u32 count;
  u32 location;
  u64 unsorted;  // A mask of the bits that are not yet sorted; never zero.
  bool may_partition;
  bool seems_even;  // Nothing suggests that its keys are skewed.
};

// An MSD partition beats an LSD pass if uniformly distributed keys would shrink to leaves before
// the digits run out.
FUNCTION bool should_partition(Run run, u32 tile_keys, u32 digits) {
  if (!run.may_partition || digits == 1u) return false;
  return digits > 4u || run.count >> (kDigitBits * (digits - 1u)) <= tile_keys;
}

// Fewer bins make longer runs, which memory takes much faster. So a partition takes only its share
// of the bits that would cut evenly spread keys into thirds of a leaf, if enough rounds remain.
FUNCTION u32 partition_bits(WorkLists lists, Run run, u32 unsorted_bits) {
  if (!run.seems_even) return kDigitBits;
  const u32 tiles = run.count / lists.tile_keys;
  const u32 rounds = highest_bit(tiles + tiles / 8u) / kDigitBits + 1u;
  const u32 share = (highest_bit(tiles * 10u / 3u) + 1u) / rounds;
  const u32 needed = unsorted_bits - min(unsorted_bits, lists.later_bits);
  return min(max(max(share, needed), kMinDigitBits), kDigitBits);
}

// Points each lane's strips at its bucket. The whole wave helps a lane that has many.
FUNCTION void list_strips(U32Ptr strip_buckets, u32 first, u32 strips, u32 bucket) {
  const bool has_many = strips > wave_size();
  for (u32 strip = 0u; strip < strips && !has_many; ++strip) {
    store(strip_buckets, first + strip, bucket);
  }
  for (u64 lanes = wave_ballot(has_many); lanes != 0ul; lanes &= lanes - 1ul) {
    const u32 lane = lowest_bit_wide(lanes);
    const u32 its_bucket = wave_shuffle(bucket, lane);
    const u32 end = wave_shuffle(first + strips, lane);
    for (u32 strip = wave_shuffle(first, lane) + wave_lane(); strip < end; strip += wave_size()) {
      store(strip_buckets, strip, its_bucket);
    }
  }
}

// Queues this lane's run as a bucket if it is longer than a tile. Every lane must call it.
FUNCTION void emit_bucket(Launch launch, WorkLists lists, Run run) {
  const bool large = run.count > lists.tile_keys;
  const u32 tiles = large ? divide_up(run.count, lists.tile_keys) : 0u;
  const u32 strips = divide_up(tiles, tiles_per_strip(tiles));
  const u32 index = enqueue_tasks(launch, lists.bucket_queue, large ? 1u : 0u);

  Bucket bucket;
  bucket.first_strip = enqueue_tasks(launch, lists.strip_queue, strips);
  // The scatter gets a grid only once a bucket is known to move.
  const u32 tile_counter = lists.strip_queue.record + kQueueRecords + 1u;
  bucket.first_tile = reserve_entries(launch, tile_counter, tiles).first;
  list_strips(lists.strip_buckets, bucket.first_strip, strips, index);
  if (!large) return;

  const u32 lowest = lowest_bit_wide(run.unsorted);
  const u32 highest = highest_bit_wide(run.unsorted);
  bucket.partitions = should_partition(run, lists.tile_keys, (highest - lowest) / kDigitBits + 1u);
  const u32 width = partition_bits(lists, run, highest + 1u - lowest);
  bucket.digit = digit_at(run.unsorted, bucket.partitions ? highest + 1u - width : lowest);
  bucket.may_partition = run.may_partition;
  bucket.sorted_bits = lowest;
  bucket.differing = 0ul;
  bucket.start = run.start;
  bucket.count = run.count;
  bucket.location = run.location;
  store_bucket(lists.buckets, index, bucket);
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
  const u32 count = sh_run_starts[end] - run.start;
  // A run that does not fit with the one before it starts a leaf, so the walk can begin there.
  const bool stands_apart =
      run.start + run.count - sh_run_starts[max(lane, 1u) - 1u] > lists.tile_keys;
  const u64 known_heads = wave_ballot(stands_apart) << (63u - wave_lane());
  u32 leaf_head = known_heads != 0ul ? lane - (63u - highest_bit_wide(known_heads)) : 0u;
  if (count == 0u) leaf_head = lane;
  while (leaf_head < lane) leaf_head = sh_leaf_ends[leaf_head];

  Leaf leaf;
  leaf.start = run.start;
  leaf.count = leaf_head == lane ? count : 0u;
  leaf.location = run.location;
  leaf.first_segment = global_lane(launch);
  leaf.segment_count = are_segments && leaf.count != run.count ? end - lane : 1u;

  // One reservation for the workgroup, since all of a round's atomics meet at one address.
  const GroupSum leaves = group_sum(min(leaf.count, 1u));
  if (wave_index() == 0u) {
    const u32 first = enqueue_tasks(launch, lists.leaf_queue, lane == 0u ? leaves.total : 0u);
    if (lane == 0u) sh_leaf_ends[0] = first;
  }
  group_barrier();
  if (leaf.count != 0u) store_leaf(lists.leaves, sh_leaf_ends[0] + leaves.before, leaf);
}

DIALECT_END

#endif
