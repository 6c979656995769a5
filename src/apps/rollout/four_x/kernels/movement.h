// Simultaneous movement in two passes: all units plan from the old positions, and then all move.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_MOVEMENT_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_MOVEMENT_H

#include "apps/rollout/four_x/kernels/board.h"

DIALECT_BEGIN

struct Goal {
  u32 hex;
  u32 within;  // The unit stops at this distance.
};

// Adjacent units belong to different players, so these select by masks, where a branch would be
// divergent or would keep a loop from being vectorized. `attacks` is all ones in that stance.
FUNCTION u32 fights_if(u32 keywords) { return all_ones_if(!has(keywords, kFounder)); }

// Of the sites that a unit heads for.
FUNCTION u32 owners_sought(u32 spot, u32 keywords, u32 attacks) {
  return pick(fights_if(keywords), (spot ^ attacks) & kAnySeat, kFreeSite);
}

FUNCTION u32 chases_enemy(Match match, u32 keywords, u32 attacks, u32 enemy) {
  const u32 sight = pick(attacks, rule(match, kRuleSight), rule(match, kRuleGuardRadius));
  return fights_if(keywords) & all_ones_if(found_distance(enemy) <= sight);
}

// Whether it stops once its goal is within reach.
FUNCTION u32 stops_short(u32 keywords, u32 attacks, u32 chases) {
  return chases | (fights_if(keywords) & attacks);
}

FUNCTION u32 flag_to_enter(u32 keywords) {
  return has(keywords, kFlying) ? kTileOnMap : kTilePassable;
}

FUNCTION u32 cost_to_enter(u32 keywords, u32 tile) {
  return pick(all_ones_if(has(keywords, kFlying | kPathfinder)), 1u, tile & kTileCostMask);
}

FUNCTION Goal goal_of(Match match, u32 spot, Words unit, u32 tile, u32 enemy) {
  const u32 keywords = keywords_of(match, unit);
  const u32 attacks =
      all_ones_if(get(player_at(match, seat_of(spot)), kPlayerStance) == kStanceAttack);
  const u32 chases = chases_enemy(match, keywords, attacks, enemy);
  const u32 owners = owners_sought(spot, keywords, attacks);
  // A tile's province is its nearest site, so if that site qualifies the search can be skipped.
  u32 site = get(site_spots(match), province_of(tile));
  if ((chases | (site & owners)) == 0u) {
    const u32 found = nearest_site(match, spot, owners);
    site = found != kNothingFound ? get(site_spots(match), found_index(found)) : spot;
  }
  Goal goal;
  goal.hex = pick(chases, get(unit_spots(match), found_index(enemy) & chases), site) & kHexMask;
  goal.within = reach_of(match, unit) & stops_short(keywords, attacks, chases);
  return goal;
}

struct Position {
  u32 hex;
  u32 tile_word;
};

FUNCTION Position step_from(Match match, Position here, u32 direction) {
  const u32 step = kStepsAt + direction * kStepWords;
  here.hex += cached_constant(match, step, kStepHex);
  here.tile_word += cached_constant(match, step, kStepTile);
  return here;
}

FUNCTION bool may_enter(Match match, Position next, u32 came_from, u32 needed_flag) {
  return next.hex != came_from && has(far_constant(match, next.tile_word), needed_flag);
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

// A unit on its way.
struct Route {
  Position here;
  Goal goal;
  u32 came_from;
  u32 moves;
  u32 keywords;
};

FUNCTION Route begin_route(Match match, u32 index) {
  const u32 spot = get(unit_spots(match), index);
  const Words unit = unit_at(match, index);
  Route route;
  route.here.hex = spot & kHexMask;
  route.here.tile_word = tile_word(match, spot);
  route.goal = goal_of(match, spot, unit, far_constant(match, route.here.tile_word),
                       nearest_enemy(match, index));
  route.came_from = get(unit, kUnitCameFrom);
  route.moves = type_word(match, get(unit, kUnitType), kTypeMoves);
  route.keywords = keywords_of(match, unit);
  return route;
}

FUNCTION void take_step(Match match, INOUT(Route) route) {
  const Position next = step_towards(match, route.here, route.came_from, route.goal.hex,
                                     flag_to_enter(route.keywords));
  const u32 cost = cost_to_enter(route.keywords, far_constant(match, next.tile_word));
  route.moves = next.hex == route.here.hex ? 0u : reduced(route.moves, cost);
  route.came_from = route.here.hex;
  route.here = next;
}

FUNCTION bool is_free_site(Match match, u32 hex, u32 tile) {
  return get(site_spots(match), province_of(tile)) == (hex | kFreeSite);
}

FUNCTION void end_route(Match match, u32 index, Route route) {
  const u32 spot = get(unit_spots(match), index);
  const Words unit = unit_at(match, index);
  const u32 stays = all_ones_if(route.here.hex == (spot & kHexMask));
  set(unit, kUnitCameFrom, pick(stays, route.here.hex, route.came_from));
  set(unit, kUnitRest, stays & (get(unit, kUnitRest) + 1u));
  const u32 tile = far_constant(match, route.here.tile_word);
  set(unit_work(match, index), kWorkAim, (spot & ~kHexMask) | route.here.hex);
  set(unit_work(match, index), kWorkTile, tile);

  // These let the later passes skip their searches in most turns.
  if (has(tile, kTileHasLairs)) add(work_of(match), kWorkNearLairs, 1u);
  if (has(route.keywords, kHealer)) add(work_of(match), kWorkHealers, 1u);
  if (is_free_site(match, route.here.hex, tile)) add(work_of(match), kWorkClaims, 1u);
}

FUNCTION void route_unit(Match match, u32 index) {
  Route route = begin_route(match, index);
  while (route.moves != 0u && hex_distance(route.here.hex, route.goal.hex) > route.goal.within) {
    take_step(match, route);
  }
  end_route(match, index, route);
}

FUNCTION void march_unit(Match match, u32 index) {
  set(unit_spots(match), index, get(unit_work(match, index), kWorkAim));
}

DIALECT_END

#endif
