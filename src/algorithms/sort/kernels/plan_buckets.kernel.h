// Turns one bucket's counts into offsets, and lists all that is left to do for it.
#include "algorithms/sort/kernels/hand_out.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

// Loads in flight for each lane, since one workgroup scans a whole bucket.
const u32 kStripsAtOnce = 16u;

// Replaces the totals of each strip but the first with those of the strips before it, and returns
// the total of this lane's digit.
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

// Gives each tile of the bucket a workgroup of a later dispatch.
FUNCTION void list_tiles(Launch launch, U32Ptr list, u32 grid, Bucket bucket, u32 tile_keys) {
  const u32 tiles = divide_up(bucket.count, tile_keys);
  const u32 per_wave = divide_up(tiles, waves_per_group());
  const u32 first = min(wave_index() * per_wave, tiles);
  const u32 end = min(first + per_wave, tiles);
  const u32 first_entry =
      extend_grid(launch, grid, wave_lane() == wave_size() - 1u ? end - first : 0u);

  for (u32 index = first + wave_lane(); index < end; index += wave_size()) {
    Tile tile;
    tile.start = bucket.start + index * tile_keys;
    tile.count = min(bucket.count - index * tile_keys, tile_keys);
    tile.bucket_start = bucket.start;
    tile.place = bucket.place;
    tile.digit = bucket.digit;
    tile.bucket_row = bucket.first_row;
    tile.strip_row = bucket.first_row + index - index % tiles_per_strip(tiles);
    tile.row = bucket.first_row + index;
    store_tile(list, first_entry + index - first, tile);
  }
}

FUNCTION void kernel_main(Launch launch, PlanBucketsArgs args) {
  const u32 tile_keys = args.lists.tile_keys;
  Bucket bucket = fetch_bucket(args.buckets, launch.group);
  const u64 unsorted = bucket.differing >> bucket.sorted_bits << bucket.sorted_bits;
  // A digit that does not vary costs its count and no more.
  const bool moves = (unsorted & bits_of(bucket.digit)) != 0ul;

  // Unless it is partitioned, the bucket goes on whole, as the run of the last lane.
  Run run;
  run.start = bucket.start;
  run.count = group_lane() == kGroupSize - 1u ? bucket.count : 0u;
  run.unsorted = unsorted & ~bits_of(bucket.digit);
  if (moves) {
    const u32 total = scan_strips(args.digit_rows, bucket, divide_up(bucket.count, tile_keys));
    const u32 digit_start = bucket.start + group_sum(total).before;
    store(args.digit_rows, bucket.first_row * kDigitValues + group_lane(), digit_start);
    list_tiles(launch, args.scatter_tiles, args.scatter_grid, bucket, tile_keys);
    bucket.place = next_place(bucket.place);
    if (bucket.partitions) {
      run.start = digit_start;
      run.count = total;
    }
  }
  run.place = bucket.place;

  if (run.unsorted != 0ul) {
    hand_out_bucket(launch, args.lists, run);
    if (moves && bucket.partitions) hand_out_leaves(launch, args.lists, run, false);
  } else if (bucket.place != kInOutput) {
    list_tiles(launch, args.return_tiles, args.return_grid, bucket, tile_keys);
  }
}

DIALECT_END
