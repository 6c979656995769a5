// Finds the total of the tiles before a workgroup's own, from what their workgroups have published.
// It looks a bounded number of times, and then has its caller reduce the missing tile, so that no
// workgroup depends on another's progress: Smith, Levien and Owens, "Decoupled Fallback" (2025).
//
//   LookBack look = start_look_back(launch, states, tile, tile_total);
//   while (meets_silent_tile(look, states, rule)) fall_back(look, states, rule, lane_share);
//   const Item before = finish_look_back(launch, states, rule, tile, tile_total);
#ifndef LOCKSTEP_ALGORITHMS_SCAN_KERNELS_LOOK_BACK_H
#define LOCKSTEP_ALGORITHMS_SCAN_KERNELS_LOOK_BACK_H

#include "algorithms/scan/kernels/group_combine.h"

DIALECT_BEGIN

const u32 kItemStateWords = ITEM_BITS == 64 ? kWideStateWords : kNarrowStateWords;
const u32 kFruitlessLooks = 16u;

SHARED_ARRAY(u32, sh_tile_index, 1u);
SHARED_ARRAY(u32, sh_tiles_left, 1u);
SHARED_ARRAY(Item, sh_before, 1u);

// Tiles are taken in the order in which workgroups start, so a tile's predecessors are running or
// done, whatever order the driver chose. Several counters take turns, which spreads the atomics.
FUNCTION u32 take_tile(Launch launch, U32Ptr states) {
  if (launch.group_count == 1u) return 0u;
  if (group_lane() == 0u) {
    const u32 counter = launch.group % kTicketCounters;
    sh_tile_index[0] = atomic_add(states, counter * kTicketStride, 1u) * kTicketCounters + counter;
  }
  group_barrier();
  return sh_tile_index[0];
}

struct TileState {
  u32 status;
  Item value;
};

// A status only rises, so a late total cannot hide a prefix.
FUNCTION void publish(U32Ptr states, u32 tile, u32 status, Item value) {
  UNROLL
  for (u32 i = 0u; i < kItemStateWords; ++i) {
    const u32 piece = u32(value >> (i * kStatusShift)) & kPieceMask;
    atomic_max(states, kTicketWords + tile * kItemStateWords + i, status << kStatusShift | piece);
  }
}

// A tile counts as silent until all its words agree on their status.
FUNCTION TileState read_state(U32Ptr states, u32 tile) {
  TileState state;
  state.status = kTileSilent;
  state.value = Item(0);
  UNROLL
  for (u32 i = 0u; i < kItemStateWords; ++i) {
    const u32 word = atomic_load(states, kTicketWords + tile * kItemStateWords + i);
    state.status =
        i == 0u || word >> kStatusShift == state.status ? word >> kStatusShift : kTileSilent;
    state.value |= Item(word & kPieceMask) << (i * kStatusShift);
  }
  return state;
}

struct LookBack {
  u32 tiles_left;  // The tiles below this index are yet to be combined.
  Item share;      // What this lane has combined of the others. Only the first wave has any.
};

// `tile_total` need only be right in the workgroup's first lane. No tile looks at the last one.
FUNCTION LookBack start_look_back(Launch launch, U32Ptr states, u32 tile, Item tile_total) {
  if (group_lane() == 0u && tile + 1u < launch.group_count) {
    publish(states, tile, kTileHasTotal, tile_total);
  }
  LookBack look;
  look.tiles_left = tile;
  look.share = Item(0);
  return look;
}

FUNCTION u32 first_voter(u64 ballot) { return count_votes(~ballot & (ballot - 1ul)); }

// One look by a wave, a tile for each lane. It takes the nearest tiles, up to the first that is
// silent or that has its prefix.
FUNCTION LookBack look_once(LookBack look, U32Ptr states, ScanRule rule) {
  const bool has_tile = wave_lane() < look.tiles_left;
  const TileState state = read_state(states, max(look.tiles_left - 1u, wave_lane()) - wave_lane());
  const u32 silent = first_voter(wave_ballot(!has_tile || state.status == kTileSilent));
  const u32 with_prefix = first_voter(wave_ballot(state.status == kTileHasPrefix));
  const u32 taken = min(min(silent, with_prefix + 1u), wave_size());

  LookBack next;
  next.tiles_left = with_prefix < taken ? 0u : look.tiles_left - taken;
  next.share = wave_lane() < taken ? combine(rule, look.share, state.value) : look.share;
  return next;
}

// Looks back as far as it can. If it returns true, tile `look.tiles_left - 1` has stayed silent.
FUNCTION bool meets_silent_tile(INOUT(LookBack) look, U32Ptr states, ScanRule rule) {
  if (wave_index() == 0u) {
    u32 fruitless = 0u;
    while (look.tiles_left != 0u && fruitless < kFruitlessLooks) {
      const u32 tiles_before = look.tiles_left;
      look = look_once(look, states, rule);
      fruitless = look.tiles_left == tiles_before ? fruitless + 1u : 0u;
    }
    const Item before = wave_combine(rule, look.share);
    if (wave_lane() == 0u) {
      sh_tiles_left[0] = look.tiles_left;
      sh_before[0] = before;
    }
  }
  group_barrier();
  look.tiles_left = sh_tiles_left[0];
  return look.tiles_left != 0u;
}

// `lane_share` is this lane's part of the silent tile's total, from `atomic_load`s if the tile's
// owner may be overwriting it. An owner publishes before it overwrites, so if any load saw a
// result, the look after the barrier sees the owner's word, and the spoilt total is dropped.
FUNCTION void fall_back(INOUT(LookBack) look, U32Ptr states, ScanRule rule, Item lane_share) {
  device_barrier();
  const Item tile_total = group_combine(rule, lane_share);
  const u32 tile = look.tiles_left - 1u;
  if (wave_index() == 0u) {
    u32 tiles_left = tile;
    if (wave_lane() == 0u) {
      const TileState state = read_state(states, tile);
      const bool is_silent = state.status == kTileSilent;
      if (is_silent) publish(states, tile, kTileHasTotal, tile_total);
      look.share = combine(rule, look.share, is_silent ? tile_total : state.value);
      if (state.status == kTileHasPrefix) tiles_left = 0u;
    }
    look.tiles_left = wave_shuffle(tiles_left, 0u);
  }
}

// Publishes the tile's inclusive prefix, and gives every lane the exclusive one.
FUNCTION Item finish_look_back(Launch launch, U32Ptr states, ScanRule rule, u32 tile,
                               Item tile_total) {
  const Item before = sh_before[0];
  if (group_lane() == 0u && tile + 1u < launch.group_count) {
    publish(states, tile, kTileHasPrefix, combine(rule, before, tile_total));
  }
  return before;
}

DIALECT_END

#endif
