// docs/gpu-sort.md describes how the kernels fit together.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_SORT_ARGS_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_SORT_ARGS_H

#include "algorithms/sort/kernels/key_order.h"

DIALECT_BEGIN

// A workgroup has one lane for each value of a digit.
const u32 kDigitBits = 8u;
const u32 kDigitValues = kGroupSize;

// A tile is the keys that a workgroup holds at once, and so also the largest leaf.
const u32 kTileBytes = 16384u;

// A strip is the tiles that one workgroup counts. A bucket gets about kStripsWanted: enough to
// fill a GPU, and few enough for one workgroup to scan.
const u32 kStripsWanted = 512u;
const u32 kMinStripTiles = 4u;
const u32 kMaxStripTiles = 1024u;

// Workgroups take leaves from a counter, each at most kMaxLeavesPerGroup to bound its loops.
const u32 kLeafGroupsWanted = 1024u;
const u32 kMaxLeavesPerGroup = 8u;

FUNCTION u32 tiles_per_strip(u32 tiles) {
  return min(max(divide_up(tiles, kStripsWanted), kMinStripTiles), kMaxStripTiles);
}

FUNCTION u32 groups_for_leaves(u32 leaves) {
  return max(min(leaves, kLeafGroupsWanted), divide_up(leaves, kMaxLeavesPerGroup));
}

// Where a bucket lies. It keeps its indices as it moves between the spare and the output.
const u32 kInOutput = 0u;
const u32 kInSpare = 1u;
const u32 kInInput = 2u;  // Only for argsort. The values there are the keys' own indices.

struct SortArrays {
  OptionalPtr input_keys;  // Null unless the sort is an argsort, which wants no keys in the end.
  BytePtr output_keys;
  BytePtr spare_keys;
  BytePtr output_values;
  BytePtr spare_values;
  u32 value_bytes;
  u32 padding;
};

// Segment i starts at offsets[i], or else at i * row_length. Keys that are not in segments are one
// row, which a count on the device may cut short.
struct SegmentLayout {
  OptionalPtr offsets;
  u32 row_length;
  u32 count;
};

// Where a kernel leaves the buckets of the next round, and leaves for the end.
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
  u32 place;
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
