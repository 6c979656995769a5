// Accessors for one game's records and map, and the search for the nearest unit or site.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_BOARD_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_BOARD_H

#include "apps/rollout/four_x/kernels/layout.h"
#include "apps/rollout/kernels/match.h"

DIALECT_BEGIN

FUNCTION u32 rule(Match match, u32 word) { return cached_constant(match, word); }
// For the tables that lie too far on to be cached, such as the maps.
FUNCTION u32 far_constant(Match match, u32 word) { return load(match.constants, word); }

FUNCTION Words player_at(Match match, u32 seat) {
  return words_from(match.state, kPlayersAt + seat * kPlayerWords);
}

FUNCTION Words site_spots(Match match) {
  return words_from(match.state, rule(match, kSiteSpotsAt));
}
FUNCTION Words unit_spots(Match match) {
  return words_from(match.state, rule(match, kUnitSpotsAt));
}
FUNCTION Words work_of(Match match) { return words_from(match.state, rule(match, kWorkAt)); }

FUNCTION Words city_at(Match match, u32 site) {
  return words_from(match.state, rule(match, kCitiesAt) + site * kCityWords);
}

FUNCTION Words unit_at(Match match, u32 index) {
  return words_from(match.state, rule(match, kUnitsAt) + index * kUnitWords);
}

FUNCTION Words player_work(Match match, u32 seat) {
  return words_from(work_of(match), kWorkPlayersAt + seat * kWorkPlayerWords);
}

FUNCTION Words unit_work(Match match, u32 index) {
  return words_from(match.state, rule(match, kUnitWorkAt) + index * kWorkUnitWords);
}

// Not atomic: no other item of the pass may access the word.
FUNCTION void increase(Words words, u32 index, u32 amount) {
  set(words, index, get(words, index) + amount);
}

// Returns a word and resets it to zero.
FUNCTION u32 take(Words words, u32 index) {
  const u32 value = get(words, index);
  set(words, index, 0u);
  return value;
}

// For selecting without a branch, which C++ compilers tend to make of `?:`.
FUNCTION u32 all_ones_if(bool condition) { return 0u - u32(condition); }
FUNCTION u32 pick(u32 mask, u32 if_ones, u32 if_zeros) {
  return if_zeros ^ (mask & (if_ones ^ if_zeros));
}

// Saturating subtraction.
FUNCTION u32 reduced(u32 value, u32 amount) { return value - min(value, amount); }

FUNCTION u32 unit_count(Match match) { return get(match.state, kUnitCountWord); }
FUNCTION u32 site_count(Match match) { return get(match.state, kSiteCountWord); }
FUNCTION u32 map_at(Match match) { return get(match.state, kMapAtWord); }
FUNCTION u32 seat_bit(u32 seat) { return 1u << (kSeatShift + seat); }
FUNCTION u32 seat_of(u32 spot) { return lowest_bit(spot >> kSeatShift); }
FUNCTION u32 enemies_of(u32 spot) { return kAnySeat & ~spot; }

FUNCTION u32 type_word(Match match, u32 type, u32 word) {
  return cached_constant(match, type * kKindWords, kUnitTypesAt + word);
}

FUNCTION u32 keywords_of(Match match, Words unit) {
  return type_word(match, get(unit, kUnitType), kTypeKeywords);
}

FUNCTION bool has(u32 keywords, u32 keyword) { return (keywords & keyword) != 0u; }
FUNCTION u32 reach_of(Match match, Words unit) {
  return type_word(match, get(unit, kUnitType), kTypeReach);
}

// These two give where a row starts among the constants.
FUNCTION u32 built_in(Words city) { return kBuildingsAt + get(city, kCityBuildings) * kKindWords; }
FUNCTION u32 faction_of(Words player) {
  return kFactionsAt + get(player, kPlayerFaction) * kFactionWords;
}

FUNCTION u32 tile_index(Match match, u32 hex) {
  return u32(hex_r(hex)) * rule(match, kMapStride) + u32(hex_q(hex));
}

// The index of a hex's tile in the constants.
FUNCTION u32 tile_word(Match match, u32 hex) { return map_at(match) + tile_index(match, hex); }

// The tile that a unit stands on. It is cached by the route pass, and valid until the turn ends.
FUNCTION u32 tile_under(Match match, u32 index) { return get(unit_work(match, index), kWorkTile); }

FUNCTION u32 province_of(u32 tile) { return tile >> kTileProvinceShift; }
FUNCTION u32 defense_of(u32 tile) { return (tile >> kTileDefenseShift) & 255u; }

// A search result is packed as `distance << 10 | index`, so `min` picks the nearest, and the lower
// index on a tie.
const u32 kDistanceShift = 10u;
const u32 kNothingFound = 0xFFFFFFFFu;

FUNCTION u32 found_distance(u32 packed) { return packed >> kDistanceShift; }
FUNCTION u32 found_index(u32 packed) { return packed & ((1u << kDistanceShift) - 1u); }

// The nearest spot with any bit of `one_of` and every bit of `all_of`, or kNothingFound. The loop
// is branch-free and padded, so that it vectorizes on the CPU.
FUNCTION u32 nearest(Words spots, u32 count, u32 from, u32 one_of, u32 all_of) {
  const u32 padded = (count + kSearchWidth - 1u) & ~(kSearchWidth - 1u);
  u32 best = kNothingFound;
  for (u32 index = 0u; index < padded; ++index) {
    const u32 spot = get(spots, index);
    const u32 unwanted = u32((spot & one_of) == 0u) | u32((spot & all_of) != all_of);
    best = min(best, (hex_distance(from, spot) << kDistanceShift) | index | (0u - unwanted));
  }
  return best;
}

FUNCTION u32 nearest_enemy(Match match, u32 index) {
  const u32 spot = get(unit_spots(match), index);
  return nearest(unit_spots(match), unit_count(match), spot, enemies_of(spot), 0u);
}

FUNCTION u32 nearest_site(Match match, u32 from, u32 owners) {
  return nearest(site_spots(match), site_count(match), from, owners, 0u);
}

DIALECT_END

#endif
