// Adding and removing units. These change the whole game's unit array, so they run in passes with
// one item.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_ROSTER_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_ROSTER_H

#include "apps/rollout/four_x/kernels/board.h"

DIALECT_BEGIN

// Adds a unit to its owner's counts and upkeep, and gives it its index among the owner's units.
FUNCTION void register_with_owner(Match match, Words unit, u32 seat) {
  const Words player = player_at(match, seat);
  set(unit, kUnitRank, get(player, kPlayerUnits));
  increase(player, kPlayerUnits, 1u);
  increase(player, kPlayerFounders, u32(has(keywords_of(match, unit), kFounder)));
  increase(player, kPlayerUpkeep, type_word(match, get(unit, kUnitType), kTypeUpkeep));
}

FUNCTION Words add_unit(Match match, u32 seat, u32 type, u32 hex) {
  const u32 index = unit_count(match);
  const Words unit = unit_at(match, index);
  const bool heals = has(type_word(match, type, kTypeKeywords), kHealer);
  set(unit_spots(match), index, hex | seat_bit(seat) | (heals ? kHealerSpot : 0u));
  set(unit, kUnitType, type);
  set(unit, kUnitHealth, rule(match, kRuleUnitHealth));
  set(unit, kUnitCameFrom, hex);
  register_with_owner(match, unit, seat);
  set(match.state, kUnitCountWord, index + 1u);
  return unit;
}

FUNCTION void note_death(Match match) { add(work_of(match), kWorkDeaths, 1u); }

FUNCTION void remove_unit(Match match, u32 index) {
  set(unit_at(match, index), kUnitHealth, 0u);
  note_death(match);
}

// Stably compacts the unit arrays, zeroes the freed entries, and recomputes each player's counts.
FUNCTION void remove_dead_units(Match match) {
  if (take(work_of(match), kWorkDeaths) == 0u) return;
  for (u32 seat = 0u; seat < rule(match, kSeatCount); ++seat) {
    set(player_at(match, seat), kPlayerUnits, 0u);
    set(player_at(match, seat), kPlayerFounders, 0u);
    set(player_at(match, seat), kPlayerUpkeep, 0u);
  }
  const Words spots = unit_spots(match);
  const u32 count = unit_count(match);
  u32 kept = 0u;
  for (u32 index = 0u; index < count; ++index) {
    const Words from = unit_at(match, index);
    const Words to = unit_at(match, kept);
    const bool lives = get(from, kUnitHealth) != 0u;
    if (!lives || kept != index) {
      UNROLL
      for (u32 word = 0u; word < kUnitWords; ++word) {
        const u32 value = take(from, word);
        if (lives) set(to, word, value);
      }
      const u32 spot = take(spots, index);
      if (lives) set(spots, kept, spot);
      if (lives) set(unit_work(match, kept), kWorkTile, tile_under(match, index));
    }
    if (lives) {
      register_with_owner(match, to, seat_of(get(spots, kept)));
      ++kept;
    }
  }
  set(match.state, kUnitCountWord, kept);
}

DIALECT_END

#endif
