// Between a map's columns and rows, and the game's hexes.
#pragma once

#include "apps/rollout/four_x/kernels/hex.h"
#include "apps/rollout/four_x/setup.h"

namespace lockstep::four_x {

inline u32 hex_of(const Map& map, Place place) {
  return (place.column + map.height / 2 + 1 - place.row / 2) | (place.row + 1) << kernels::kHexBits;
}

inline Place place_of(const Map& map, u32 hex) {
  const u32 row = kernels::hex_r(hex) - 1;
  return {kernels::hex_q(hex) + row / 2 - map.height / 2 - 1, row};
}

inline u32 distance(const Map& map, Place from, Place to) {
  return kernels::hex_distance(hex_of(map, from), hex_of(map, to));
}

template <class Visit>
void for_each_within(const Map& map, Place centre, u32 range, Visit visit) {
  const auto first = [range](u32 middle) { return middle - std::min(middle, range); };
  for (u32 row = first(centre.row); row <= std::min(centre.row + range, map.height - 1); ++row) {
    const u32 last_column = std::min(centre.column + range, map.width - 1);
    for (Place place{first(centre.column), row}; place.column <= last_column; ++place.column) {
      if (distance(map, centre, place) <= range) visit(place);
    }
  }
}

template <class Visit>
void for_each_place(const Map& map, Visit visit) {
  for (u32 tile = 0; tile < map.width * map.height; ++tile) {
    visit(Place{tile % map.width, tile / map.width});
  }
}

inline bool is_passable(const Rules& rules, const Map& map, Place place) {
  return rules.terrain[map.terrain_at(place)].cost != 0;
}

}  // namespace lockstep::four_x
