// docs/gpu-sort.md describes how the kernels fit together.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_SORT_ARGS_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_SORT_ARGS_H

#include "algorithms/sort/kernels/key_order.h"

DIALECT_BEGIN

// A workgroup has one lane for each value of a digit.
const u32 kDigitBits = 8u;
const u32 kMinDigitBits = 6u;
const u32 kDigitValues = kGroupSize;

// A tile is the keys that a workgroup holds in registers at once. It is also the largest leaf.
const u32 kTileBytes = 16384u;

// A strip is the consecutive tiles that one workgroup histograms. A large bucket has about
// kStripsWanted: enough to fill a GPU, and few enough for one workgroup to scan.
const u32 kStripsWanted = 256u;
const u32 kMinStripTiles = 4u;
const u32 kMaxStripTiles = 128u;

// Tiles and strips each have a row with a word for each digit. A tile's is the digit's count in the
// strip's earlier tiles, above its own count. A strip's is its total, which the scan replaces by
// the total of the bucket's earlier strips, or for the first strip by the digit's start.
const u32 kTileCountBits = 13u;

// The bin map holds a byte for each cell, with its bin; a word for each bin, with the bits that may
// vary in it; and a header. See bin_map.h.
const u32 kMapCellBits = 12u;
const u32 kMapCells = 1u << kMapCellBits;
const u32 kMapBinWords = kMapCells / 4u;
const u32 kMapHeaderWord = kMapBinWords + kDigitValues;
const u32 kMapSkewWord = kMapHeaderWord + 1u;  // Not zero if the sample crowds into a few digits.
const u32 kMapWords = kMapSkewWord + 1u;
// A sort this long has a spare round, which allows a bin map and narrow digits. Fewer normal floats
// reach leaves without a map, and fewer keys stay in a GPU's cache.
const u32 kMinMappedKeys = 1u << 22;

FUNCTION u32 tiles_per_strip(u32 tiles) {
  return min(max(divide_up(tiles, kStripsWanted), kMinStripTiles), kMaxStripTiles);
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

// A queue has consecutive records in the control block: its dispatch's grid, and its count of
// tasks.
const u32 kQueueRecords = 2u;

struct TaskQueue {
  u32 record;
  u32 most_groups;
};

// The queues for the next round's buckets and for the leaves.
struct WorkLists {
  U32Ptr buckets;
  U32Ptr strip_buckets;
  U32Ptr leaves;
  TaskQueue bucket_queue;
  TaskQueue strip_queue;  // The records of the scatter's queue come next.
  TaskQueue leaf_queue;
  u32 tile_keys;
  u32 later_bits;  // How many the rounds after that one can sort.
};

struct CheckSegmentsArgs {
  SegmentLayout segments;
  u32 key_count;
};

struct ListSegmentsArgs {
  WorkLists lists;
  SegmentLayout segments;
  DeviceCount keys;
  OptionalPtr bin_map;
  u32 location;
  u32 bit_count;
  u32 may_partition;  // Zero for the plain LSD sort.
};

struct MapBinsArgs {
  ConstU32Ptr keys;
  U32Ptr bin_map;
  DeviceCount count;
  KeyOrder order;
};

// In the arguments below, `bin_map` is null after the first round.
struct CountDigitsArgs {
  SortArrays arrays;
  KeyOrder order;
  U32Ptr buckets;
  ConstU32Ptr strip_buckets;
  U32Ptr tiles;
  U32Ptr tile_rows;
  U32Ptr strip_rows;
  OptionalPtr bin_map;
};

struct PlanBucketsArgs {
  WorkLists lists;
  U32Ptr buckets;
  U32Ptr strip_rows;
  U32Ptr scatter_tiles;
  U32Ptr return_tiles;
  OptionalPtr bin_map;
  TaskQueue scatter_queue;
  TaskQueue return_queue;
};

struct ScatterTilesArgs {
  SortArrays arrays;
  KeyOrder order;
  U32Ptr tiles;
  ConstU32Ptr tile_rows;
  ConstU32Ptr strip_rows;
  OptionalPtr bin_map;
  u32 ranks_suffice;  // Whether keys of equal rank are equal, and have no values.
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
};

DIALECT_END

#endif
