// The scan of a radix pass, one workgroup to a bucket: turns digit counts into output offsets,
// and queues the next round's buckets, and the leaves.
#include "algorithms/sort/kernels/bin_map.h"
#include "algorithms/sort/kernels/emit_tasks.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

// Independent loads per lane, which hide latency while a single workgroup scans a whole bucket.
const u32 kStripsAtOnce = 32u;
const u32 kLastStripsAtOnce = 8u;

// An in-place exclusive scan over the strips' totals of this lane's digit, which returns their sum.
FUNCTION u32 scan_strips(U32Ptr own_column, u32 strips) {
  u32 total = 0u;
  u32 first = 0u;
  for (; first + kStripsAtOnce <= strips; first += kStripsAtOnce) {
    const U32Ptr cells = U32Ptr(own_column.address + u64(first * kDigitValues) * 4ul);
    u32 counts[kStripsAtOnce];
    UNROLL
    for (u32 i = 0u; i < kStripsAtOnce; ++i) counts[i] = load(cells, i * kDigitValues);
    UNROLL
    for (u32 i = 0u; i < kStripsAtOnce; ++i) {
      store(cells, i * kDigitValues, total);
      total += counts[i];
    }
  }
  for (; first < strips; first += kLastStripsAtOnce) {
    u32 counts[kLastStripsAtOnce];
    UNROLL
    for (u32 i = 0u; i < kLastStripsAtOnce; ++i) {
      counts[i] = first + i < strips ? load(own_column, (first + i) * kDigitValues) : 0u;
    }
    UNROLL
    for (u32 i = 0u; i < kLastStripsAtOnce; ++i) {
      if (first + i < strips) store(own_column, (first + i) * kDigitValues, total);
      total += counts[i];
    }
  }
  return total;
}

FUNCTION void queue_return(Launch launch, PlanBucketsArgs args, Bucket bucket, u32 tiles) {
  const u32 per_wave = divide_up(tiles, waves_per_group());
  const u32 first = min(wave_index() * per_wave, tiles);
  const u32 end = min(first + per_wave, tiles);
  const u32 first_entry =
      enqueue_tasks(launch, args.return_queue, wave_lane() == wave_size() - 1u ? end - first : 0u);
  for (u32 index = first + wave_lane(); index < end; index += wave_size()) {
    store_tile(args.return_tiles, first_entry + index - first,
               tile_of(bucket, index, args.lists.tile_keys, 0u));
  }
}

FUNCTION void plan_bucket(Launch launch, PlanBucketsArgs args, Bucket bucket) {
  const u32 tiles = divide_up(bucket.count, args.lists.tile_keys);
  const bool is_mapped = bin_map_at(args.bin_map).shift != 0u;
  const u64 unsorted = bucket.differing >> bucket.sorted_bits << bucket.sorted_bits;
  // If all keys have the same digit, the scatter is skipped.
  const bool moves = is_mapped || (unsorted & bits_of(bucket.digit)) != 0ul;

  // After an LSD pass or a skipped one the bucket stays whole, as the last lane's run.
  Run run;
  run.may_partition = bucket.may_partition;
  run.start = bucket.start;
  run.count = group_lane() == kGroupSize - 1u ? bucket.count : 0u;
  run.unsorted = unsorted & ~bits_of(bucket.digit);
  if (is_mapped) {
    // Never zero, since all lanes must take the same branch below.
    const u32 may_vary = load_or(args.bin_map, kMapBinWords + group_lane(), 0u);
    run.unsorted = u64(max(u32(unsorted) & may_vary, 1u));
  }
  if (moves) {
    if (group_lane() == 0u) {
      cover_tasks(launch, args.scatter_queue, read_counter(launch, args.scatter_queue.record + 1u));
    }
    const U32Ptr own_column = U32Ptr(args.strip_rows.address +
                                     u64(bucket.first_strip * kDigitValues + group_lane()) * 4ul);
    const bool is_possible = is_mapped || group_lane() <= bucket.digit.mask;
    const u32 total =
        scan_strips(own_column, is_possible ? divide_up(tiles, tiles_per_strip(tiles)) : 0u);
    const u32 digit_start = bucket.start + group_sum(total).before;
    store(own_column, 0u, digit_start);
    bucket.location = next_location(bucket.location);
    if (bucket.partitions) {
      run.start = digit_start;
      run.count = total;
    }
  } else {
    for (u32 tile = group_lane(); tile < tiles; tile += kGroupSize) {
      store(args.scatter_tiles, (bucket.first_tile + tile) * kTaskWords + kTileCountWord, 0u);
    }
  }
  run.location = bucket.location;
  const bool was_narrow = bucket.digit.mask != kDigitValues - 1u;
  run.seems_even = was_narrow && run.count <= bucket.count >> (kMinDigitBits - 1u);

  if (run.unsorted != 0ul) {
    emit_bucket(launch, args.lists, run);
    if (moves && bucket.partitions) emit_leaves(launch, args.lists, run, false);
  } else if (bucket.location != kInOutput) {
    queue_return(launch, args, bucket, tiles);
  }
}

FUNCTION void kernel_main(Launch launch, PlanBucketsArgs args) {
  for (u32 task = launch.group; task != kNoTask; task = next_task(launch, task)) {
    plan_bucket(launch, args, fetch_bucket(args.buckets, task));
  }
}

DIALECT_END
