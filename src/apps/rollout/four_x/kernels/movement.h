// All units choose their way from where everyone stands, and then all move at once.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_MOVEMENT_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_MOVEMENT_H

#include "apps/rollout/four_x/kernels/board.h"

DIALECT_BEGIN

struct Goal {
  u32 hex;
  u32 within;  // It stops this near.
};

FUNCTION Goal goal_at(u32 spot, u32 within) {
  Goal goal;
  goal.hex = spot & kHexMask;
  goal.within = within;
  return goal;
}

FUNCTION Goal goal_of(Match match, u32 spot, u32 keywords) {
  u32 owners = kFreeSite;
  u32 within = 0u;
  if (!has(keywords, kFounder)) {
    const bool attacks = get(player_at(match, seat_of(spot)), kPlayerStance) == kStanceAttack;
    const u32 enemy = nearest_enemy(match, spot);
    if (found_distance(enemy) <= rule(match, attacks ? kRuleSight : kRuleGuardRadius)) {
      return goal_at(get(unit_spots(match), found_index(enemy)), reach_of(match, keywords));
    }
    owners = attacks ? enemies_of(spot) : spot & kAnySeat;
    within = attacks ? reach_of(match, keywords) : 0u;
  }
  // The province's own site is the nearest of all, so if it will do there is no need to search.
  const u32 province = get(site_spots(match), province_of(tile_at(match, spot)));
  if (has(province, owners)) return goal_at(province, within);
  const u32 site = nearest_site(match, spot, owners);
  return goal_at(site != kNothingFound ? get(site_spots(match), found_index(site)) : spot, within);
}

// Straight on if it can, or else turning ever further, first to the right. `hex` if it is shut in.
FUNCTION u32 step_towards(Match match, u32 hex, u32 came_from, u32 goal, u32 needed_flag) {
  const u32 straight = hex_direction(hex, goal);
  u32 step = hex;
  for (u32 attempt = 0u; attempt < 6u && step == hex; ++attempt) {
    const u32 turned = straight + ((0x342510u >> (4u * attempt)) & 7u);
    const u32 next = hex_neighbour(hex, turned >= 6u ? turned - 6u : turned);
    if (next != came_from && has(tile_at(match, next), needed_flag)) step = next;
  }
  return step;
}

FUNCTION void route_unit(Match match, u32 index) {
  const u32 spot = get(unit_spots(match), index);
  const Words unit = unit_at(match, index);
  const u32 keywords = keywords_of(match, unit);
  const Goal goal = goal_of(match, spot, keywords);
  const u32 needed_flag = has(keywords, kFlying) ? kTileOnMap : kTilePassable;

  u32 hex = spot & kHexMask;
  u32 came_from = get(unit, kUnitCameFrom);
  u32 moves = type_word(match, get(unit, kUnitType), kTypeMoves);
  while (moves != 0u && hex_distance(hex, goal.hex) > goal.within) {
    const u32 next = step_towards(match, hex, came_from, goal.hex, needed_flag);
    const u32 cost =
        has(keywords, kFlying | kPathfinder) ? 1u : tile_at(match, next) & kTileCostMask;
    moves = next == hex ? 0u : reduced(moves, cost);
    came_from = hex;
    hex = next;
  }
  const bool stays = hex == (spot & kHexMask);
  set(unit, kUnitCameFrom, stays ? hex : came_from);
  set(unit, kUnitRest, stays ? get(unit, kUnitRest) + 1u : 0u);
  set(unit_work(match, index), kWorkAim, hex);
}

FUNCTION void march_unit(Match match, u32 index) {
  const Words spots = unit_spots(match);
  set(spots, index, (get(spots, index) & ~kHexMask) | get(unit_work(match, index), kWorkAim));
}

DIALECT_END

#endif
