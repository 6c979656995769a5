// The scan of a radix pass, one workgroup to a bucket: turns digit counts into output offsets,
// and queues the tiles to scatter, the next round's buckets, and the leaves.
#include "algorithms/sort/kernels/bin_map.h"
#include "algorithms/sort/kernels/emit_tasks.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

// Independent loads per lane, which hide latency while a single workgroup scans a whole bucket.
const u32 kStripsAtOnce = 16u;

// An in-place exclusive scan over the strips' totals of this lane's digit, which returns their sum.
// The first strip's row is left for the caller.
FUNCTION u32 scan_strips(U32Ptr digit_rows, Bucket bucket, u32 tiles) {
  const u32 strips = divide_up(tiles, tiles_per_strip(tiles));
  const u32 first_cell = bucket.first_row * kDigitValues + group_lane();
  const u32 stride = tiles_per_strip(tiles) * kDigitValues;
  u32 total = 0u;
  for (u32 first = 0u; first < strips; first += kStripsAtOnce) {
    u32 counts[kStripsAtOnce];
    UNROLL
    for (u32 i = 0u; i < kStripsAtOnce; ++i) {
      counts[i] = 0u;
      if (first + i < strips) counts[i] = load(digit_rows, first_cell + (first + i) * stride);
    }
    UNROLL
    for (u32 i = 0u; i < kStripsAtOnce; ++i) {
      const u32 strip = first + i;
      if (strip != 0u && strip < strips) store(digit_rows, first_cell + strip * stride, total);
      total += counts[i];
    }
  }
  return total;
}

// Queues every tile of the bucket.
FUNCTION void list_tiles(Launch launch, U32Ptr list, u32 queue, Bucket bucket, u32 tile_keys) {
  const u32 tiles = divide_up(bucket.count, tile_keys);
  const u32 per_wave = divide_up(tiles, waves_per_group());
  const u32 first = min(wave_index() * per_wave, tiles);
  const u32 end = min(first + per_wave, tiles);
  const u32 first_entry =
      enqueue_tasks(launch, queue, wave_lane() == wave_size() - 1u ? end - first : 0u);

  for (u32 index = first + wave_lane(); index < end; index += wave_size()) {
    Tile tile;
    tile.start = bucket.start + index * tile_keys;
    tile.count = min(bucket.count - index * tile_keys, tile_keys);
    tile.bucket_start = bucket.start;
    tile.location = bucket.location;
    tile.digit = bucket.digit;
    tile.keeps_order = !bucket.partitions && bucket.sorted_bits != 0u;
    tile.bucket_row = bucket.first_row;
    tile.strip_row = bucket.first_row + index - index % tiles_per_strip(tiles);
    tile.row = bucket.first_row + index;
    store_tile(list, first_entry + index - first, tile);
  }
}

FUNCTION void plan_bucket(Launch launch, PlanBucketsArgs args, Bucket bucket) {
  const u32 tile_keys = args.lists.tile_keys;
  const bool is_mapped = bin_map_at(args.bin_map).shift != 0u;
  const u64 unsorted = bucket.differing >> bucket.sorted_bits << bucket.sorted_bits;
  // If all keys have the same digit, the scatter is skipped.
  const bool moves = is_mapped || (unsorted & bits_of(bucket.digit)) != 0ul;

  // After an LSD pass or a skipped one the bucket stays whole, as the last lane's run.
  Run run;
  run.start = bucket.start;
  run.count = group_lane() == kGroupSize - 1u ? bucket.count : 0u;
  run.unsorted = unsorted & ~bits_of(bucket.digit);
  if (is_mapped) {
    // Never zero, since all lanes must take the same branch below.
    const u32 may_vary = load_or(args.bin_map, kMapBinWords + group_lane(), 0u);
    run.unsorted = u64(max(u32(unsorted) & may_vary, 1u));
  }
  if (moves) {
    const u32 total = scan_strips(args.digit_rows, bucket, divide_up(bucket.count, tile_keys));
    const u32 digit_start = bucket.start + group_sum(total).before;
    store(args.digit_rows, bucket.first_row * kDigitValues + group_lane(), digit_start);
    list_tiles(launch, args.scatter_tiles, args.scatter_queue, bucket, tile_keys);
    bucket.location = next_location(bucket.location);
    if (bucket.partitions) {
      run.start = digit_start;
      run.count = total;
    }
  }
  run.location = bucket.location;

  if (run.unsorted != 0ul) {
    emit_bucket(launch, args.lists, run);
    if (moves && bucket.partitions) emit_leaves(launch, args.lists, run, false);
  } else if (bucket.location != kInOutput) {
    list_tiles(launch, args.return_tiles, args.return_queue, bucket, tile_keys);
  }
}

FUNCTION void kernel_main(Launch launch, PlanBucketsArgs args) {
  Turn turn = first_turn(launch, args.queue);
  for (; turn.task != kNoTask; turn = next_turn(launch, args.queue, turn)) {
    plan_bucket(launch, args, fetch_bucket(args.buckets, turn.task));
  }
}

DIALECT_END
