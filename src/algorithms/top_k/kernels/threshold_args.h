// The arguments of top-k by thresholds. docs/gpu-top-k.md describes how the kernels fit together.
#ifndef LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_THRESHOLD_ARGS_H
#define LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_THRESHOLD_ARGS_H

#include "algorithms/sort/kernels/key_order.h"

DIALECT_BEGIN

const u32 kMaxThresholdK = 1024u;

// A tile is the keys that a workgroup holds in registers at once.
const u32 kLaneKeys = 16u;
const u32 kThresholdTileKeys = kLaneKeys * kGroupSize;
const u32 kMaxShortRow = kThresholdTileKeys;

// How many keys a workgroup keeps in shared memory, with their indices.
const u32 kKeptPerLane = 8u;
const u32 kKeptCapacity = kKeptPerLane * kGroupSize;

// Level 0 is a row's keys. An entry of any other is the lowest rank in a block of the level below.
const u32 kMaxLevels = 3u;
const u32 kMinBlockBits = 4u;
const u32 kMaxBlockBits = 8u;

// Never overflows, since a row is at most 3 * 2^30 keys long, and the shift at most 24.
FUNCTION u32 level_size(u32 row_length, u32 shift) {
  return (row_length + (1u << shift) - 1u) >> shift;
}

// The entries of a row in levels 1 to `level` - 1. All rows' entries of a level lie together.
FUNCTION u32 minima_below(u32 row_length, u32 block_bits, u32 level) {
  u32 entries = 0u;
  for (u32 i = 1u; i < level; ++i) entries += level_size(row_length, i * block_bits);
  return entries;
}

// The workgroups that descend a split row.
const u32 kRowParts = 16u;

struct BlockMinimaArgs {
  ConstBytePtr entries;
  BytePtr minima;
  DeviceCount row_length;  // In keys.
  KeyOrder order;          // Of the entries, so plain ascending order above level 0.
  u32 rows;
  u32 level;  // Of the entries.
  u32 block_bits;
};

struct TopKResults {
  BytePtr keys;
  U32Ptr indices;
  OptionalPtr count;
  u32 k;
  u32 sorted;  // The most keys of a row that are sorted at the end: a power of two, at least k.
};

struct LongRowsArgs {
  ConstBytePtr keys;
  ConstBytePtr minima;
  OptionalPtr candidates;  // Null unless rows are split. Each part may list `results.sorted`.
  TopKResults results;
  DeviceCount row_length;
  KeyOrder order;
  u32 levels;
  u32 block_bits;
  u32 rows;
  u32 first_counter;  // Each split row has one, for its candidates.
};

struct ShortRowsArgs {
  ConstBytePtr keys;
  TopKResults results;
  KeyOrder order;
  u32 rows;
  u32 row_length;
  u32 team_size;
};

DIALECT_END

#endif
