// Simultaneous movement in two passes: all units plan from the old positions, and then all move.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_MOVEMENT_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_MOVEMENT_H

#include "apps/rollout/four_x/kernels/board.h"

DIALECT_BEGIN

struct Goal {
  u32 hex;
  u32 within;  // The unit stops at this distance.
};

FUNCTION Goal goal_at(u32 spot, u32 within) {
  Goal goal;
  goal.hex = spot & kHexMask;
  goal.within = within;
  return goal;
}

// Adjacent units belong to different players, so the stance is applied arithmetically: a branch on
// it would be mispredicted or divergent.
FUNCTION Goal goal_of(Match match, u32 spot, Words unit, u32 tile) {
  u32 owners = kFreeSite;
  u32 within = 0u;
  if (!has(keywords_of(match, unit), kFounder)) {
    const u32 attacks = u32(get(player_at(match, seat_of(spot)), kPlayerStance) == kStanceAttack);
    const u32 sight = rule(match, kRuleGuardRadius + attacks * (kRuleSight - kRuleGuardRadius));
    const u32 enemy = nearest_enemy(match, spot);
    if (found_distance(enemy) <= sight) {
      return goal_at(get(unit_spots(match), found_index(enemy)), reach_of(match, unit));
    }
    owners = (spot ^ (attacks * kAnySeat)) & kAnySeat;
    within = attacks * reach_of(match, unit);
  }
  // A tile's province is its nearest site, so if that site qualifies the search can be skipped.
  const u32 province = get(site_spots(match), province_of(tile));
  if (has(province, owners)) return goal_at(province, within);
  const u32 site = nearest_site(match, spot, owners);
  return goal_at(site != kNothingFound ? get(site_spots(match), found_index(site)) : spot, within);
}

struct Position {
  u32 hex;
  u32 tile_word;
};

FUNCTION Position step_from(Match match, Position here, u32 direction) {
  const ConstU32Ptr step = constants_from(match.constants, kStepsAt + direction * kStepWords);
  here.hex += load(step, kStepHex);
  here.tile_word += load(step, kStepTile);
  return here;
}

FUNCTION bool may_enter(Match match, Position next, u32 came_from, u32 needed_flag) {
  return next.hex != came_from && has(rule(match, next.tile_word), needed_flag);
}

// One step towards `goal`: straight ahead if that is open, else with ever wider turns, right before
// left. Returns `here` if the unit is blocked.
FUNCTION Position step_towards(Match match, Position here, u32 came_from, u32 goal,
                               u32 needed_flag) {
  const u32 straight = hex_direction(here.hex, goal);
  // Peeled off the loop, so that a CPU can speculate into the next step before this one is checked.
  const Position ahead = step_from(match, here, straight);
  if (may_enter(match, ahead, came_from, needed_flag)) return ahead;
  Position step = here;
  for (u32 attempt = 0u; attempt < 5u && step.hex == here.hex; ++attempt) {
    const u32 turned = straight + ((0x34251u >> (4u * attempt)) & 7u);
    const Position next = step_from(match, here, turned >= 6u ? turned - 6u : turned);
    if (may_enter(match, next, came_from, needed_flag)) step = next;
  }
  return step;
}

FUNCTION void route_unit(Match match, u32 index) {
  const u32 spot = get(unit_spots(match), index);
  const Words unit = unit_at(match, index);
  Position here;
  here.hex = spot & kHexMask;
  here.tile_word = tile_word(match, spot);
  const Goal goal = goal_of(match, spot, unit, rule(match, here.tile_word));
  const u32 keywords = keywords_of(match, unit);
  const u32 needed_flag = has(keywords, kFlying) ? kTileOnMap : kTilePassable;

  u32 came_from = get(unit, kUnitCameFrom);
  u32 moves = type_word(match, get(unit, kUnitType), kTypeMoves);
  while (moves != 0u && hex_distance(here.hex, goal.hex) > goal.within) {
    const Position next = step_towards(match, here, came_from, goal.hex, needed_flag);
    const u32 cost =
        has(keywords, kFlying | kPathfinder) ? 1u : rule(match, next.tile_word) & kTileCostMask;
    moves = next.hex == here.hex ? 0u : reduced(moves, cost);
    came_from = here.hex;
    here = next;
  }
  const bool stays = here.hex == (spot & kHexMask);
  set(unit, kUnitCameFrom, stays ? here.hex : came_from);
  set(unit, kUnitRest, stays ? get(unit, kUnitRest) + 1u : 0u);
  set(unit_work(match, index), kWorkAim, here.hex);
  set(unit_work(match, index), kWorkTile, rule(match, here.tile_word));
}

FUNCTION void march_unit(Match match, u32 index) {
  const Words spots = unit_spots(match);
  set(spots, index, (get(spots, index) & ~kHexMask) | get(unit_work(match, index), kWorkAim));
}

DIALECT_END

#endif
