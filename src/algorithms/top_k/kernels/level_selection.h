// One workgroup streams a level's entries past a threshold, and keeps the best in shared memory.
#ifndef LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_LEVEL_SELECTION_H
#define LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_LEVEL_SELECTION_H

#include "algorithms/top_k/kernels/find_threshold.h"

DIALECT_BEGIN

// The blocks that the level above chose.
SHARED_ARRAY(u32, sh_blocks, kMaxThresholdK);

struct Level {
  u64 address;
  u32 size;
  u32 block_bits;
  u32 blocks;  // How many are read: all of the top level's, or else the chosen ones.
  u32 tiles;
  bool is_top;
  OptionalPtr chosen;  // If null, they are in `sh_blocks`.
  KeyOrder order;
};

FUNCTION Team whole_group() {
  Team team;
  team.index = 0u;
  team.lane = group_lane();
  team.size = kGroupSize;
  return team;
}

struct TileKeys {
  LaneKeys ranks;
  u32 indices[kLaneKeys];
  u32 mask;  // Which of them exist.
};

// Blocks are dealt to the tiles in turn, so that on sorted keys too the first tile gives a good
// threshold.
FUNCTION TileKeys load_tile(Level level, u32 tile) {
  const u32 first_turn = (group_lane() >> level.block_bits) * level.tiles + tile;
  const u32 turn_stride = (kGroupSize >> level.block_bits) * level.tiles;
  const u32 in_block = group_lane() & ((1u << level.block_bits) - 1u);
  TileKeys keys;
  UNROLL
  for (u32 i = 0u; i < kLaneKeys; ++i) {
    const u32 turn = first_turn + i * turn_stride;
    u32 block = turn;
    if (is_present(level.chosen)) {
      block = load_or(level.chosen, min(turn, level.blocks - 1u), 0u);
    } else if (!level.is_top && turn < level.blocks) {
      block = sh_blocks[turn];
    }
    keys.indices[i] = turn < level.blocks ? block << level.block_bits | in_block : ~0u;
  }
  LaneKeys entries;
  keys.mask = 0u;
  UNROLL
  for (u32 i = 0u; i < kLaneKeys; ++i) {
    entries.of[i] = Item(0);
    if (keys.indices[i] < level.size) {
      entries.of[i] = load(ConstItemPtr(level.address), keys.indices[i]);
      keys.mask |= 1u << i;
    }
  }
  keys.ranks = ranks_of(entries, level.order);
  return keys;
}

FUNCTION u32 mask_within(TileKeys keys, Place last) {
  u32 mask = 0u;
  UNROLL
  for (u32 i = 0u; i < kLaneKeys; ++i) {
    if (is_within(place_of(keys.ranks.of[i], keys.indices[i]), last)) mask |= 1u << i;
  }
  return mask;
}

// Keeps the keys in `mask`, from `first_slot` on. Returns the mask of those that found no room.
FUNCTION u32 keep_while_room(TileKeys keys, u32 mask, u32 first_slot) {
  u32 left = mask;
  u32 slot = first_slot;
  if (mask == 0u) return 0u;
  UNROLL
  for (u32 i = 0u; i < kLaneKeys; ++i) {
    if (has_bit(mask, i) && slot < kKeptCapacity) {
      keep_at(slot++, place_of(keys.ranks.of[i], keys.indices[i]));
      left ^= 1u << i;
    }
  }
  return left;
}

// Drops the worst of the `count` kept keys, and leaves from `wanted` to `most` of them.
FUNCTION Threshold thin_out(u32 count, u32 wanted, u32 most, u32 index_end) {
  group_barrier();
  HeldKeys keys;
  keys.mask = mask_below(count, group_lane(), kGroupSize);
  UNROLL
  for (u32 i = 0u; i < kHeldKeys; ++i) {
    const Place place = kept_at(i * kGroupSize + group_lane());
    keys.ranks.of[i] = place.rank;
    keys.indices[i] = place.index;
  }
  const Threshold threshold = find_threshold(whole_group(), keys, count, wanted, most, index_end);
  keep_within(whole_group(), keys, threshold, 0u);
  return threshold;
}

// Slack saves rounds of the search, while most of the room is still freed.
FUNCTION u32 with_slack(u32 wanted) { return wanted + wanted / 8u + 16u; }

// Keeps from `wanted` to `most` of the level's best entries, or all if it has fewer. None of the
// best lies past `start`. Workgroups that read the same entries keep them in the same slots.
FUNCTION Threshold select_in_level(Level level, Place start, u32 wanted, u32 most) {
  Threshold kept;
  kept.last = start;
  kept.count = 0u;
  for (u32 tile = 0u; tile < level.tiles; ++tile) {
    const TileKeys keys = load_tile(level, tile);
    u32 waiting = keys.mask;
    bool overflows = true;
    while (overflows) {
      waiting &= mask_within(keys, kept.last);
      const GroupSum sum = group_sum(popcount(waiting));
      waiting = keep_while_room(keys, waiting, kept.count + sum.before);
      overflows = kept.count + sum.total > kKeptCapacity;
      kept.count = min(kept.count + sum.total, kKeptCapacity);
      const u32 limit = overflows ? with_slack(wanted) : most;
      if (overflows || (tile + 1u == level.tiles && kept.count > most)) {
        kept = thin_out(kept.count, wanted, limit, level.size);
      }
    }
  }
  return kept;
}

DIALECT_END

#endif
