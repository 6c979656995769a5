// docs/gpu-sort.md describes how the kernels fit together.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_SORT_ARGS_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_SORT_ARGS_H

#include "algorithms/sort/kernels/key_order.h"

DIALECT_BEGIN

// A workgroup has one lane for each value of a digit.
const u32 kDigitBits = 8u;
const u32 kDigitValues = kGroupSize;

// A tile is the keys that a workgroup holds in registers at once. It is also the largest leaf.
const u32 kTileBytes = 16384u;

// A strip is the consecutive tiles that one workgroup histograms. A large bucket has about
// kStripsWanted: enough to fill a GPU, and few enough for one workgroup to scan.
const u32 kStripsWanted = 512u;
const u32 kMinStripTiles = 4u;
const u32 kMaxStripTiles = 1024u;

// Workgroups take leaves from an atomic counter. The cap bounds the loop iterations of an
// invocation.
const u32 kLeafGroupsWanted = 1024u;
const u32 kMaxLeavesPerGroup = 8u;

FUNCTION u32 tiles_per_strip(u32 tiles) {
  return min(max(divide_up(tiles, kStripsWanted), kMinStripTiles), kMaxStripTiles);
}

FUNCTION u32 groups_for_leaves(u32 leaves) {
  return max(min(leaves, kLeafGroupsWanted), divide_up(leaves, kMaxLeavesPerGroup));
}

// Which array holds a bucket. Passes ping-pong between the spare and the output array, and a bucket
// has the same index range in both.
const u32 kInOutput = 0u;
const u32 kInSpare = 1u;
const u32 kInInput = 2u;  // Argsort's read-only input. A key's value there is implicitly its index.

struct SortArrays {
  OptionalPtr input_keys;  // Null except for argsort, which does not output its keys.
  BytePtr output_keys;
  BytePtr spare_keys;
  BytePtr output_values;
  BytePtr spare_values;
  u32 value_bytes;
  u32 padding;
};

// Segment i starts at offsets[i], or at i * row_length if `offsets` is null. An unsegmented sort is
// one row, which a count in device memory may shorten.
struct SegmentLayout {
  OptionalPtr offsets;
  u32 row_length;
  u32 count;
};

// The queues for the next round's buckets and for the leaves, with their control block records.
struct WorkLists {
  U32Ptr buckets;
  U32Ptr strip_buckets;
  U32Ptr leaves;
  u32 bucket_grid;
  u32 strip_grid;
  u32 row_counter;
  u32 leaf_counter;
  u32 leaf_grid;
  u32 tile_keys;
  u32 may_partition;  // Zero for the plain LSD sort.
  u32 padding;
};

struct CheckSegmentsArgs {
  SegmentLayout segments;
  u32 key_count;
};

struct ListSegmentsArgs {
  WorkLists lists;
  SegmentLayout segments;
  DeviceCount keys;
  u32 location;
  u32 bit_count;
};

struct CountDigitsArgs {
  SortArrays arrays;
  KeyOrder order;
  U32Ptr buckets;
  ConstU32Ptr strip_buckets;
  U32Ptr digit_rows;
};

struct PlanBucketsArgs {
  WorkLists lists;
  U32Ptr buckets;
  U32Ptr digit_rows;
  U32Ptr scatter_tiles;
  U32Ptr return_tiles;
  u32 scatter_grid;
  u32 return_grid;
};

struct ScatterTilesArgs {
  SortArrays arrays;
  KeyOrder order;
  U32Ptr tiles;
  ConstU32Ptr digit_rows;
};

struct ReturnTilesArgs {
  SortArrays arrays;
  U32Ptr tiles;
  u32 key_bytes;
};

struct SortLeavesArgs {
  SortArrays arrays;
  KeyOrder order;
  SegmentLayout segments;
  U32Ptr leaves;
  u32 leaf_counter;
  u32 work_counter;
};

DIALECT_END

#endif
