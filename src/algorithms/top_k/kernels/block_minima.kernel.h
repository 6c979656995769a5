// Builds one level from the level below: the lowest rank in each block of consecutive entries.
#include "algorithms/top_k/kernels/lane_ranks.h"

DIALECT_BEGIN

// A run is the consecutive entries that one lane reduces. 64-bit tiles take two halves, to fit.
const u32 kHalves = u32(ITEM_BITS) / 32u;
const u32 kRunLength = kLaneKeys / kHalves;
const u32 kHalfKeys = kThresholdTileKeys / kHalves;

SHARED_ARRAY(Item, sh_ranks, kHalfKeys + kHalfKeys / 32u);
SHARED_ARRAY(Item, sh_runs, (kGroupSize + kGroupSize / 32u) * kHalves);

// One entry of padding every 32 avoids bank conflicts when each lane reads consecutive ones.
FUNCTION u32 padded(u32 index) { return index + index / 32u; }

FUNCTION LaneKeys load_ranks(u64 tile_address, u32 count, KeyOrder order) {
  const ConstItemPtr own = ConstItemPtr(item_address(tile_address, group_lane()));
  LaneKeys keys;
  if (count >= kThresholdTileKeys) {
    UNROLL
    for (u32 i = 0u; i < kLaneKeys; ++i) keys.of[i] = load(own, i * kGroupSize);
  } else {
    // Repeats of the last entry leave its block's minimum as it is.
    const Item last = load(ConstItemPtr(tile_address), count - 1u);
    UNROLL
    for (u32 i = 0u; i < kLaneKeys; ++i) {
      keys.of[i] = i * kGroupSize + group_lane() < count ? load(own, i * kGroupSize) : last;
    }
  }
  return ranks_of(keys, order);
}

FUNCTION void reduce_runs(LaneKeys ranks) {
  UNROLL
  for (u32 part = 0u; part < kHalves; ++part) {
    UNROLL
    for (u32 i = 0u; i < kRunLength; ++i) {
      sh_ranks[padded(group_lane()) + padded(i * kGroupSize)] = ranks.of[part * kRunLength + i];
    }
    group_barrier();
    Item lowest = kHighestRank;
    UNROLL
    for (u32 i = 0u; i < kRunLength; ++i) {
      lowest = min(lowest, Item(sh_ranks[padded(group_lane() * kRunLength) + i]));
    }
    sh_runs[padded(part * kGroupSize + group_lane())] = lowest;
    group_barrier();
  }
}

FUNCTION void kernel_main(Launch launch, BlockMinimaArgs args) {
  const u32 bits = args.block_bits;
  const u32 stride = level_size(args.row_length.bound, args.level * bits);
  const u32 size = level_size(count_of(args.row_length), args.level * bits);
  const u32 row_tiles = divide_up(size, kThresholdTileKeys);
  const u32 block_runs = (1u << bits) / kRunLength;

  for (u32 tile = launch.group; tile < args.rows * row_tiles; tile += launch.group_count) {
    const u32 row = tile / row_tiles;
    const u32 first = tile % row_tiles * kThresholdTileKeys;
    reduce_runs(load_ranks(item_address(args.entries.address, row * stride + first), size - first,
                           args.order));

    if (group_lane() << bits < min(size - first, kThresholdTileKeys)) {
      const u32 first_run = padded(group_lane() * block_runs);
      Item lowest = sh_runs[first_run];
      for (u32 i = 1u; i < block_runs; ++i) lowest = min(lowest, Item(sh_runs[first_run + i]));
      const u32 block = row * level_size(stride, bits) + (first >> bits) + group_lane();
      store(ItemPtr(args.minima.address), block, lowest);
    }
  }
}

DIALECT_END
