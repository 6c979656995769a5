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

// Workgroups take tasks from an atomic counter, so a grid need only fill a GPU. Where a driver cuts
// long loops short, a workgroup stops early, and the grid grows instead.
const u32 kGroupsWanted = 512u;
const u32 kMaxTasksWhereLoopsAreCut = 8u;

// The bin map holds a byte for each cell, with its bin; a word for each bin, with the bits that may
// vary in it; and a header. See bin_map.h.
const u32 kMapCellBits = 12u;
const u32 kMapCells = 1u << kMapCellBits;
const u32 kMapBinWords = kMapCells / 4u;
const u32 kMapHeaderWord = kMapBinWords + kDigitValues;
// A map costs four dispatches, and fewer normal floats than about this reach leaves without one.
const u32 kMinMappedKeys = 1u << 22;

FUNCTION u32 tiles_per_strip(u32 tiles) {
  return min(max(divide_up(tiles, kStripsWanted), kMinStripTiles), kMaxStripTiles);
}

FUNCTION u32 groups_for_tasks(u32 tasks, bool loops_are_cut) {
  const u32 needed = loops_are_cut ? divide_up(tasks, kMaxTasksWhereLoopsAreCut) : 0u;
  return max(min(tasks, kGroupsWanted), needed);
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
  u32 bucket_queue;
  u32 strip_queue;
  u32 leaf_queue;
  u32 row_counter;
  u32 tile_keys;
  u32 may_partition;  // Zero for the plain LSD sort.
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

struct MapBinsArgs {
  ConstU32Ptr keys;
  U32Ptr bin_map;
  DeviceCount count;
  KeyOrder order;
};

// In the arguments below, `queue` is that of the kernel's own tasks, and `bin_map` is null after
// the first round.
struct CountDigitsArgs {
  SortArrays arrays;
  KeyOrder order;
  U32Ptr buckets;
  ConstU32Ptr strip_buckets;
  U32Ptr digit_rows;
  OptionalPtr bin_map;
  u32 queue;
};

struct PlanBucketsArgs {
  WorkLists lists;
  U32Ptr buckets;
  U32Ptr digit_rows;
  U32Ptr scatter_tiles;
  U32Ptr return_tiles;
  OptionalPtr bin_map;
  u32 queue;
  u32 scatter_queue;
  u32 return_queue;
};

struct ScatterTilesArgs {
  SortArrays arrays;
  KeyOrder order;
  U32Ptr tiles;
  ConstU32Ptr digit_rows;
  OptionalPtr bin_map;
  u32 queue;
  u32 ranks_suffice;  // Whether keys of equal rank are equal, and have no values.
};

struct ReturnTilesArgs {
  SortArrays arrays;
  U32Ptr tiles;
  u32 queue;
  u32 key_bytes;
};

struct SortLeavesArgs {
  SortArrays arrays;
  KeyOrder order;
  SegmentLayout segments;
  U32Ptr leaves;
  u32 queue;
};

DIALECT_END

#endif
