// The map as one player sees it: planes of rows of tiles. An item is one row of every plane.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_PLANES_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_PLANES_H

#include "apps/rollout/four_x/kernels/fauna.h"

#define GAME_HAS_OBSERVATION

DIALECT_BEGIN

// In the order of `kPlaneNames`.
const u32 kMoveCostPlane = 0u;
const u32 kDefensePlane = 1u;
const u32 kLairsPlane = 2u;
const u32 kFreeSitePlane = 3u;
const u32 kCapitalPlane = 4u;
const u32 kOwnCityPlane = 5u;
const u32 kEnemyCityPlane = 6u;
const u32 kCityHealthPlane = 7u;
const u32 kOwnUnitsPlane = 8u;  // This and the next each start three: soldiers, founders, health.
const u32 kEnemyUnitsPlane = 11u;
const u32 kPlaneCount = 14u;

// The hex at column 0 of a row.
FUNCTION u32 first_hex_of(Match match, u32 row) {
  return (rule(match, kMapHeight) / 2u + 1u - row / 2u) | ((row + 1u) << kHexBits);
}

FUNCTION void add_to_plane(Match match, ObservationOut seen, u32 plane, u32 row, u32 spot,
                           u32 amount) {
  const u32 column = (spot & kHexMask) - first_hex_of(match, row);
  add_observed(seen, (plane * rule(match, kMapHeight) + row) * rule(match, kMapWidth) + column,
               amount);
}

FUNCTION void observe_land(Match match, u32 row, ObservationOut seen) {
  const u32 first = first_hex_of(match, row);
  for (u32 hex = first; hex < first + rule(match, kMapWidth); ++hex) {
    const u32 tile = far_constant(match, tile_word(match, hex));
    add_to_plane(match, seen, kMoveCostPlane, row, hex, tile & kTileCostMask);
    add_to_plane(match, seen, kDefensePlane, row, hex, defense_of(tile));
    if (has(tile, kTileHasLairs)) {
      add_to_plane(match, seen, kLairsPlane, row, hex, lairs_near(match, map_at(match), hex));
    }
  }
}

FUNCTION void observe_sites(Match match, u32 seat, u32 row, ObservationOut seen) {
  for (u32 site = 0u; site < site_count(match); ++site) {
    const u32 spot = get(site_spots(match), site);
    if (u32(hex_r(spot)) != row + 1u) continue;
    const Words city = city_at(match, site);
    add_to_plane(match, seen, kFreeSitePlane, row, spot, u32(has(spot, kFreeSite)));
    add_to_plane(match, seen, kCapitalPlane, row, spot, u32(site < rule(match, kSeatCount)));
    add_to_plane(match, seen, has(spot, seat_bit(seat)) ? kOwnCityPlane : kEnemyCityPlane, row,
                 spot, get(city, kCityPopulation));
    add_to_plane(match, seen, kCityHealthPlane, row, spot,
                 divide_up(10u * get(city, kCityHealth), rule(match, kRuleCityHealth)));
  }
}

FUNCTION void observe_units(Match match, u32 seat, u32 row, ObservationOut seen) {
  for (u32 index = 0u; index < unit_count(match); ++index) {
    const u32 spot = get(unit_spots(match), index);
    if (u32(hex_r(spot)) != row + 1u) continue;
    const Words unit = unit_at(match, index);
    const u32 side = has(spot, seat_bit(seat)) ? kOwnUnitsPlane : kEnemyUnitsPlane;
    add_to_plane(match, seen, side + u32(has(keywords_of(match, unit), kFounder)), row, spot, 1u);
    add_to_plane(match, seen, side + 2u, row, spot,
                 divide_up(10u * get(unit, kUnitHealth), rule(match, kRuleUnitHealth)));
  }
}

FUNCTION void observe(Match match, u32 seat, u32 row, ObservationOut seen) {
  observe_land(match, row, seen);
  observe_sites(match, seat, row, seen);
  observe_units(match, seat, row, seen);
}

DIALECT_END

#endif
