// The route and march passes for all of a game's units at once, in loops that the compiler
// vectorizes. All take their first step, then their second, and so on. The few that must turn go
// through the dialect.
#pragma once

#include "apps/rollout/four_x/cpu/searches.h"
#include "apps/rollout/four_x/kernels/movement.h"

namespace lockstep::kernels {

constexpr u32 kRouteLanes = 8;

// A column for each field of `Route`. The lanes past the last unit have no moves.
struct RouteColumns {
  // A multiple of the vectors' width, visibly, so that loops get no scalar tail.
  std::size_t lanes() const { return std::size_t{blocks} * kRouteLanes; }

  u32 blocks;
  alignas(32) u32 hex[kMostSpots];
  alignas(32) u32 goal[kMostSpots];
  alignas(32) u32 within[kMostSpots];
  alignas(32) u32 came_from[kMostSpots];
  alignas(32) u32 moves[kMostSpots];  // Zero once it has arrived.
  alignas(32) u32 keywords[kMostSpots];
};

template <u32 kVectorBytes>
FUNCTION void begin_routes(Match match, RouteColumns& routes) {
  const u32 count = unit_count(match);
  const std::size_t padded = (count + kSearchWidth - 1) / kSearchWidth * kSearchWidth;
  routes.blocks = (count + kRouteLanes - 1) / kRouteLanes;
  for (std::size_t i = padded - kSearchWidth; i < padded; ++i) {
    routes.keywords[i] = routes.moves[i] = routes.within[i] = routes.came_from[i] = routes.goal[i] =
        0;
  }
  for (u32 index = 0; index < count; ++index) {
    const Words unit = unit_at(match, index);
    routes.keywords[index] = keywords_of(match, unit);
    routes.moves[index] = type_word(match, get(unit, kUnitType), kTypeMoves);
    routes.within[index] = reach_of(match, unit);
    routes.came_from[index] = get(unit, kUnitCameFrom);
  }
  u32 attackers = 0;
  for (u32 seat = 0; seat < rule(match, kSeatCount); ++seat) {
    attackers |=
        seat_bit(seat) & all_ones_if(get(player_at(match, seat), kPlayerStance) == kStanceAttack);
  }

  const Words spots = unit_spots(match);
  const SpotColumns units(spots, count);
  alignas(32) u32 owners[kMostSpots], enemies[kMostSpots], sites[kMostSpots];
  for (u32 i = 0; i < padded; ++i) {
    owners[i] = owners_sought(get(spots, i), routes.keywords[i],
                              all_ones_if(has(get(spots, i), attackers)));
  }
  find_nearest_enemies<kVectorBytes>(units, enemies);
  find_nearest<kVectorBytes>(
      units, [&](std::size_t i) { return Short(owners[i] >> kSeatShift); },
      SpotColumns(site_spots(match), site_count(match)), sites);

  const u32 unit_spots_at = rule(match, kUnitSpotsAt);
  const u32 site_spots_at = rule(match, kSiteSpotsAt);
  // The lanes past the last unit stand where the first does, so that they read tiles of the map.
  const u32 first_spot = get(spots, 0);
  for (u32 i = 0; i < routes.lanes(); ++i) {
    const u32 spot = get(spots, i);
    const u32 attacks = all_ones_if(has(spot, attackers));
    const u32 chases = chases_enemy(match, routes.keywords[i], attacks, enemies[i]);
    const u32 site =
        sites[i] != kNothingFound ? site_spots_at + found_index(sites[i]) : unit_spots_at + i;
    routes.goal[i] = pick(chases, unit_spots_at + found_index(enemies[i]), site);
    routes.within[i] &= stops_short(routes.keywords[i], attacks, chases);
    routes.hex[i] = (spot != 0 ? spot : first_spot) & kHexMask;
  }
  for (u32 index = 0; index < count; ++index)
    routes.goal[index] = get(match.state, routes.goal[index]);
}

// The moves that it has left, or zero if it has arrived.
FUNCTION u32 moves_to_make(u32 moves, u32 hex, u32 goal, u32 within) {
  return moves & all_ones_if(hex_distance(hex, goal) > within);
}

// Returns whether any unit has a step to take.
FUNCTION bool stop_arrivals(RouteColumns& routes) {
  u32 any = 0;
  for (std::size_t i = 0; i < routes.lanes(); ++i) {
    any |= routes.moves[i] =
        moves_to_make(routes.moves[i], routes.hex[i], routes.goal[i], routes.within[i]);
  }
  return any != 0;
}

FUNCTION Route route_at(Match match, const RouteColumns& routes, std::size_t i) {
  return {{routes.hex[i], tile_word(match, routes.hex[i])},
          {routes.goal[i], routes.within[i]},
          routes.came_from[i],
          routes.moves[i],
          routes.keywords[i]};
}

// Returns whether any unit has another to take.
FUNCTION bool take_steps(Match match, RouteColumns& routes) {
  alignas(32) u32 blocked[kMostSpots];
  const u32* const map = match.constants.get() + map_at(match);
  u32 any_blocked = 0;
  u32 any_moves = 0;
  for (std::size_t i = 0; i < routes.lanes(); ++i) {
    const u32 ahead = hex_neighbour(routes.hex[i], hex_direction(routes.hex[i], routes.goal[i]));
    // A signed index lets the loop be vectorized.
    const u32 tile = map[i32(tile_index(match, ahead))];
    const u32 moves = all_ones_if(routes.moves[i] != 0);
    const u32 steps = moves & all_ones_if(ahead != routes.came_from[i]) &
                      all_ones_if(has(tile, flag_to_enter(routes.keywords[i])));
    any_blocked |= blocked[i] = moves & ~steps;
    routes.came_from[i] = pick(steps, routes.hex[i], routes.came_from[i]);
    routes.hex[i] = pick(steps, ahead, routes.hex[i]);
    const u32 left = reduced(routes.moves[i], steps & cost_to_enter(routes.keywords[i], tile));
    routes.moves[i] = moves_to_make(left, routes.hex[i], routes.goal[i], routes.within[i]);
    any_moves |= routes.moves[i] & steps;
  }
  for (std::size_t i = 0; any_blocked != 0 && i < routes.lanes(); ++i) {
    if (blocked[i] == 0) continue;
    Route route = route_at(match, routes, i);
    take_step(match, route);
    routes.hex[i] = route.here.hex;
    routes.came_from[i] = route.came_from;
    any_moves |= routes.moves[i] =
        moves_to_make(route.moves, route.here.hex, route.goal.hex, route.goal.within);
  }
  return any_moves != 0;
}

// Moves the units too, since all have planned by now.
FUNCTION void end_routes(Match match, RouteColumns& routes) {
  const Words spots = unit_spots(match);
  alignas(32) u32 stays[kMostSpots], tiles[kMostSpots];
  u32 keywords = 0;
  for (u32 i = 0; i < routes.lanes(); ++i) {
    const u32 spot = get(spots, i);
    stays[i] = all_ones_if(routes.hex[i] == (spot & kHexMask));
    routes.came_from[i] = pick(stays[i], routes.hex[i], routes.came_from[i]);
    tiles[i] = tile_word(match, routes.hex[i]);
    keywords |= routes.keywords[i];
    set(spots, i, ((spot & ~kHexMask) | routes.hex[i]) & all_ones_if(spot != 0));
  }
  const u32 count = unit_count(match);
  u32 all_tiles = 0;
  u32 claims = 0;
  for (u32 index = 0; index < count; ++index) {
    const Words unit = unit_at(match, index);
    const u32 tile = far_constant(match, tiles[index]);
    set(unit, kUnitCameFrom, routes.came_from[index]);
    set(unit, kUnitRest, stays[index] & (get(unit, kUnitRest) + 1));
    set(unit_work(match, index), kWorkTile, tile);
    all_tiles |= tile;
    claims += u32(is_free_site(match, routes.hex[index], tile));
  }
  add(work_of(match), kWorkNearLairs, all_tiles & kTileHasLairs);
  add(work_of(match), kWorkHealers, keywords & kHealer);
  add(work_of(match), kWorkClaims, claims);
}

template <u32 kVectorBytes>
FUNCTION void route_all_units(Match match) {
  if (unit_count(match) == 0) return;
  RouteColumns routes;
  begin_routes<kVectorBytes>(match, routes);
  for (bool goes_on = stop_arrivals(routes); goes_on;) goes_on = take_steps(match, routes);
  end_routes(match, routes);
}

}  // namespace lockstep::kernels
