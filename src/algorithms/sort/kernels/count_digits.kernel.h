// The upsweep of a radix pass: histograms the digits of one strip of a bucket, lists its tiles for
// the scatter, and ORs together the bits in which the bucket's keys differ.
#include "algorithms/sort/kernels/differing_bits.h"
#include "algorithms/sort/kernels/task_queue.h"
#include "algorithms/sort/kernels/tile_bins.h"

DIALECT_BEGIN

// Each counter is replicated, to cut atomic contention when many lanes have the same digit. A
// copy's last counter is the padding's.
const u32 kCounterCopies = 4u;
const u32 kCopyWords = kDigitValues + 1u;
SHARED_ARRAY(u32, sh_digit_counts, kCounterCopies* kCopyWords);

FUNCTION void count_tile(Words bins) {
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    const u32 counter = wave_lane() % kCounterCopies * kCopyWords + bins.of[row];
    shared_atomic_add(sh_digit_counts[counter], 1u);
  }
}

FUNCTION u32 count_of_own_digit() {
  u32 count = 0u;
  UNROLL
  for (u32 copy = 0u; copy < kCounterCopies; ++copy) {
    count += sh_digit_counts[copy * kCopyWords + group_lane()];
  }
  return count;
}

FUNCTION TileShape shape_of(Bucket bucket, u32 tile) {
  return full_shape(min(bucket.count - tile * kTileKeys, kTileKeys));
}

FUNCTION Items load_strip_tile(u64 keys, Bucket bucket, u32 tile, Item filler) {
  return load_tile(keys, bucket.start + tile * kTileKeys, shape_of(bucket, tile), filler);
}

FUNCTION void count_strip(CountDigitsArgs args, BinMap map, u32 strip) {
  UNROLL
  for (u32 copy = 0u; copy < kCounterCopies; ++copy) {
    sh_digit_counts[copy * kCopyWords + group_lane()] = 0u;
  }
  // Only the lanes that load the bucket or update it need its index.
  u32 bucket_index = 0u;
  if (group_lane() < kTaskWords) bucket_index = load(args.strip_buckets, strip);
  const Bucket bucket = fetch_bucket(args.buckets, bucket_index);

  const u32 tiles = divide_up(bucket.count, kTileKeys);
  const u32 first_tile = (strip - bucket.first_strip) * tiles_per_strip(tiles);
  const u32 end_tile = min(first_tile + tiles_per_strip(tiles), tiles);
  const u64 keys = keys_in(args.arrays, bucket.location);
  const Item first_key = load_and_broadcast(keys, bucket.start);
  const Item first_bits = rank_of(first_key, args.order) << args.order.begin_bit;
  for (u32 tile = first_tile + group_lane(); tile < end_tile; tile += kGroupSize) {
    store_tile(args.tiles, bucket.first_tile + tile, tile_of(bucket, tile, kTileKeys, strip));
  }

  Item own_differing = Item(0);
  u32 earlier = 0u;
  Items next_keys = load_strip_tile(keys, bucket, first_tile, first_key);
  for (u32 tile = first_tile; tile < end_tile; ++tile) {
    const Items bits = ordered_bits(next_keys, args.order);
    if (tile + 1u < end_tile) next_keys = load_strip_tile(keys, bucket, tile + 1u, first_key);
    own_differing |= bits_differing_from(bits, first_bits);
    const Words bins = bins_of(bits, args.order, bucket.digit, map);
    group_barrier();
    count_tile(with_padding(bins, shape_of(bucket, tile), kDigitValues));
    group_barrier();
    const u32 so_far = count_of_own_digit();
    store(args.tile_rows, (bucket.first_tile + tile) * kDigitValues + group_lane(),
          earlier << kTileCountBits | (so_far - earlier));
    earlier = so_far;
  }
  store(args.strip_rows, strip * kDigitValues + group_lane(), earlier);

  const u64 differing = u64(group_or(own_differing)) >> args.order.begin_bit;
  if (group_lane() < u32(ITEM_BITS / 32)) {
    atomic_or(args.buckets, bucket_index * kTaskWords + kDifferingWord + group_lane(),
              u32(differing >> (32u * group_lane())));
  }
}

FUNCTION void kernel_main(Launch launch, CountDigitsArgs args) {
  const BinMap map = load_bin_map(args.bin_map);
  for (u32 task = launch.group; task != kNoTask; task = next_task(launch, task)) {
    count_strip(args, map, task);
  }
}

DIALECT_END
