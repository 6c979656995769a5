// Adding and removing units. These change the whole game's unit array, so they run in passes with
// one item.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_ROSTER_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_ROSTER_H

#include "apps/rollout/four_x/kernels/board.h"

DIALECT_BEGIN

// Adds a unit to its owner's counts and upkeep, `times` times, which may be minus one.
FUNCTION void count_for_owner(Match match, Words unit, u32 seat, u32 times) {
  const Words player = player_at(match, seat);
  increase(player, kPlayerUnits, times);
  increase(player, kPlayerFounders, times * u32(has(keywords_of(match, unit), kFounder)));
  increase(player, kPlayerUpkeep, times * type_word(match, get(unit, kUnitType), kTypeUpkeep));
}

FUNCTION Words add_unit(Match match, u32 seat, u32 type, u32 hex) {
  const u32 index = unit_count(match);
  const Words unit = unit_at(match, index);
  const bool heals = has(type_word(match, type, kTypeKeywords), kHealer);
  set(unit_spots(match), index, hex | seat_bit(seat) | (heals ? kHealerSpot : 0u));
  set(unit, kUnitType, type);
  set(unit, kUnitHealth, rule(match, kRuleUnitHealth));
  set(unit, kUnitCameFrom, hex);
  set(unit, kUnitRank, get(player_at(match, seat), kPlayerUnits));
  count_for_owner(match, unit, seat, 1u);
  set(match.state, kUnitCountWord, index + 1u);
  return unit;
}

FUNCTION void note_death(Match match) { add(work_of(match), kWorkDeaths, 1u); }

FUNCTION void remove_unit(Match match, u32 index) {
  set(unit_at(match, index), kUnitHealth, 0u);
  note_death(match);
}

// Stably compacts the unit arrays, zeroes the freed entries, and corrects each player's counts.
FUNCTION void remove_dead_units(Match match) {
  if (take(work_of(match), kWorkDeaths) == 0u) return;
  const Words spots = unit_spots(match);
  const u32 count = unit_count(match);
  u32 kept = 0u;
  while (kept < count && get(unit_at(match, kept), kUnitHealth) != 0u) ++kept;
  u64 dead_by_seat = 0ul;  // A byte for each.
  for (u32 index = kept; index < count; ++index) {
    const Words from = unit_at(match, index);
    const u32 spot = get(spots, index);
    if (get(from, kUnitHealth) == 0u) {
      count_for_owner(match, from, seat_of(spot), 0xFFFFFFFFu);
      dead_by_seat += 1ul << (8u * seat_of(spot));
      continue;
    }
    const Words to = unit_at(match, kept);
    UNROLL
    for (u32 word = 0u; word < kUnitRank; ++word) set(to, word, get(from, word));
    set(to, kUnitRank, get(from, kUnitRank) - (u32(dead_by_seat >> (8u * seat_of(spot))) & 255u));
    set(spots, kept, spot);
    set(unit_work(match, kept), kWorkTile, tile_under(match, index));
    ++kept;
  }
  for (u32 index = kept; index < count; ++index) {
    UNROLL
    for (u32 word = 0u; word < kUnitWords; ++word) set(unit_at(match, index), word, 0u);
    set(spots, index, 0u);
  }
  set(match.state, kUnitCountWord, kept);
}

DIALECT_END

#endif
