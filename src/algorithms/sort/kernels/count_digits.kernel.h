// The upsweep of a radix pass: histograms the digits of one strip of a bucket, and ORs together the
// bits in which the bucket's keys differ.
//
// Each tile has a row of `digit_rows`, which gets the exclusive prefix over the strip's earlier
// tiles. For the first tile that is zero, so its row holds the strip's totals instead.
#include "algorithms/sort/kernels/differing_bits.h"
#include "algorithms/sort/kernels/tasks.h"

DIALECT_BEGIN

// Each counter is replicated, to cut atomic contention when many lanes have the same digit.
const u32 kCounterCopies = 4u;
SHARED_ARRAY(u32, sh_digit_counts, kDigitValues* kCounterCopies);

FUNCTION void count_tile(Items ranks, TileShape shape, Digit digit) {
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    const u32 value = u32(ranks.of[row] >> digit.shift) & digit.mask;
    const u32 counter = value * kCounterCopies + wave_lane() % kCounterCopies;
    if (holds_key(shape, row)) shared_atomic_add(sh_digit_counts[counter], 1u);
  }
}

FUNCTION u32 count_of_own_digit() {
  u32 count = 0u;
  UNROLL
  for (u32 copy = 0u; copy < kCounterCopies; ++copy) {
    count += sh_digit_counts[group_lane() * kCounterCopies + copy];
  }
  return count;
}

FUNCTION void kernel_main(Launch launch, CountDigitsArgs args) {
  UNROLL
  for (u32 copy = 0u; copy < kCounterCopies; ++copy) {
    sh_digit_counts[copy * kGroupSize + group_lane()] = 0u;
  }
  // Only the lanes that load the bucket or update it need its index.
  u32 bucket_index = 0u;
  if (group_lane() < kTaskWords) bucket_index = load(args.strip_buckets, launch.group);
  const Bucket bucket = fetch_bucket(args.buckets, bucket_index);

  const u32 tiles = divide_up(bucket.count, kTileKeys);
  const u32 first_tile = (launch.group - bucket.first_strip) * tiles_per_strip(tiles);
  const u32 end_tile = min(first_tile + tiles_per_strip(tiles), tiles);
  const u64 keys = keys_in(args.arrays, bucket.location);
  const Item first_key = load_and_broadcast(keys, bucket.start);

  Item own_differing = Item(0);
  for (u32 tile = first_tile; tile < end_tile; ++tile) {
    const TileShape shape = full_shape(min(bucket.count - tile * kTileKeys, kTileKeys));
    const Items ranks =
        ranks_of(load_keys(keys, bucket.start + tile * kTileKeys, shape, first_key), args.order);
    own_differing |= bits_differing_from(ranks, rank_of(first_key, args.order));
    group_barrier();
    count_tile(ranks, shape, bucket.digit);
    group_barrier();
    const u32 row = bucket.first_row + (tile + 1u < end_tile ? tile + 1u : first_tile);
    store(args.digit_rows, row * kDigitValues + group_lane(), count_of_own_digit());
  }

  const u64 differing = u64(group_or(own_differing));
  if (group_lane() < u32(ITEM_BITS / 32)) {
    atomic_or(args.buckets, bucket_index * kTaskWords + kDifferingWord + group_lane(),
              u32(differing >> (32u * group_lane())));
  }
}

DIALECT_END
