// The entries of the sort's work queues, and the selection of the array that holds a range of keys.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_TASKS_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_TASKS_H

#include "algorithms/sort/kernels/sort_args.h"
#include "kernel/work_list.h"

DIALECT_BEGIN

// The bits `mask << shift` of a rank. The mask omits bits known to be equal in all keys.
struct Digit {
  u32 shift;
  u32 mask;
};

// A range of keys too long for one workgroup, and the radix pass that it gets in this round.
struct Bucket {
  u32 start;
  u32 count;
  u32 first_strip;
  u32 first_tile;
  u32 location;
  Digit digit;
  bool partitions;     // True for an MSD pass, which splits the bucket by digit; false for LSD.
  bool may_partition;  // False in the plain LSD sort.
  u64 differing;       // The bits in which its ranks differ. count_digits fills it in.
  u32 sorted_bits;     // How many low bits are in order already.
};

const u32 kDifferingWord = 6u;

FUNCTION void store_bucket(U32Ptr list, u32 index, Bucket bucket) {
  const u32 digit = bucket.digit.mask | bucket.digit.shift << 8 |
                    (bucket.partitions ? 1u << 16 : 0u) | (bucket.may_partition ? 1u << 17 : 0u);
  store_task(list, index, u32x4(bucket.start, bucket.count, bucket.first_strip, bucket.first_tile),
             u32x4(bucket.location | bucket.sorted_bits << 8, digit, 0u, 0u));
}

FUNCTION Bucket fetch_bucket(U32Ptr list, u32 index) {
  const Task task = fetch_task(list, index);
  Bucket bucket;
  bucket.start = task.front.x;
  bucket.count = task.front.y;
  bucket.first_strip = task.front.z;
  bucket.first_tile = task.front.w;
  bucket.location = task.back.x & 0xFFu;
  bucket.sorted_bits = task.back.x >> 8;
  bucket.digit.mask = task.back.y & 0xFFu;
  bucket.digit.shift = (task.back.y >> 8) & 0xFFu;
  bucket.partitions = (task.back.y & 1u << 16) != 0u;
  bucket.may_partition = (task.back.y & 1u << 17) != 0u;
  bucket.differing = u64(task.back.w) << 32 | u64(task.back.z);
  return bucket;
}

// One tile of a bucket, to be scattered or copied to another array.
struct Tile {
  u32 start;
  u32 count;  // Zero if its bucket stays where it is.
  u32 bucket_start;
  u32 location;
  Digit digit;
  bool keeps_order;  // Whether earlier passes may have sorted lower bits.
  u32 first_strip;   // Of its bucket.
  u32 strip;
};

const u32 kTileCountWord = 1u;

FUNCTION void store_tile(U32Ptr list, u32 index, Tile tile) {
  const u32 digit = tile.digit.mask | tile.digit.shift << 8 | (tile.keeps_order ? 1u << 16 : 0u);
  store_task(list, index, u32x4(tile.start, tile.count, tile.bucket_start, tile.location),
             u32x4(digit, tile.first_strip, tile.strip, 0u));
}

FUNCTION Tile fetch_tile(U32Ptr list, u32 index) {
  const Task task = fetch_task(list, index);
  Tile tile;
  tile.start = task.front.x;
  tile.count = task.front.y;
  tile.bucket_start = task.front.z;
  tile.location = task.front.w;
  tile.digit.mask = task.back.x & 0xFFu;
  tile.digit.shift = (task.back.x >> 8) & 0xFFu;
  tile.keeps_order = (task.back.x >> 16) != 0u;
  tile.first_strip = task.back.y;
  tile.strip = task.back.z;
  return tile;
}

FUNCTION Tile tile_of(Bucket bucket, u32 index, u32 tile_keys, u32 strip) {
  Tile tile;
  tile.start = bucket.start + index * tile_keys;
  tile.count = min(bucket.count - index * tile_keys, tile_keys);
  tile.bucket_start = bucket.start;
  tile.location = bucket.location;
  tile.digit = bucket.digit;
  tile.keeps_order = !bucket.partitions && bucket.sorted_bits != 0u;
  tile.first_strip = bucket.first_strip;
  tile.strip = strip;
  return tile;
}

// Adjacent short buckets or segments that one workgroup sorts in shared memory.
struct Leaf {
  u32 start;
  u32 count;
  u32 location;
  u32 first_segment;
  u32 segment_count;  // 1 for a leaf of buckets, whose keys are already in order between buckets.
};

FUNCTION void store_leaf(U32Ptr list, u32 index, Leaf leaf) {
  store_task(list, index, u32x4(leaf.start, leaf.count, leaf.location, leaf.first_segment),
             u32x4(leaf.segment_count, 0u, 0u, 0u));
}

FUNCTION Leaf leaf_of(Task task) {
  Leaf leaf;
  leaf.start = task.front.x;
  leaf.count = task.front.y;
  leaf.location = task.front.z;
  leaf.first_segment = task.front.w;
  leaf.segment_count = task.back.x;
  return leaf;
}

FUNCTION u32 next_location(u32 location) { return location == kInSpare ? kInOutput : kInSpare; }

FUNCTION u64 keys_in(SortArrays arrays, u32 location) {
  if (location == kInInput) return arrays.input_keys.address;
  return location == kInSpare ? arrays.spare_keys.address : arrays.output_keys.address;
}

FUNCTION u64 values_in(SortArrays arrays, u32 location) {
  return location == kInSpare ? arrays.spare_values.address : arrays.output_values.address;
}

FUNCTION bool keeps_keys(SortArrays arrays) { return !is_present(arrays.input_keys); }

// Lets the compiler drop what such a sort does not need.
FUNCTION SortArrays with_keys_alone(SortArrays arrays) {
  arrays.input_keys.address = 0ul;
  arrays.value_bytes = 0u;
  return arrays;
}

// Any index past the last segment gives that segment's end.
FUNCTION u32 segment_start(SegmentLayout segments, u32 segment) {
  const u32 clamped = min(segment, segments.count);
  return load_or(segments.offsets, clamped, clamped * segments.row_length);
}

// Both bit searches are undefined for zero.
FUNCTION u32 lowest_bit_wide(u64 bits) {
  return u32(bits) != 0u ? lowest_bit(u32(bits)) : 32u + lowest_bit(u32(bits >> 32));
}

FUNCTION u32 highest_bit_wide(u64 bits) {
  return u32(bits >> 32) != 0u ? 32u + highest_bit(u32(bits >> 32)) : highest_bit(u32(bits));
}

FUNCTION Digit digit_at(u64 bits, u32 shift) {
  Digit digit;
  digit.shift = shift;
  digit.mask = u32(bits >> shift) & (kDigitValues - 1u);
  return digit;
}

FUNCTION u64 bits_of(Digit digit) { return u64(digit.mask) << digit.shift; }

DIALECT_END

#endif
