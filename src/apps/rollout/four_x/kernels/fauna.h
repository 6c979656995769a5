// Lairs attack the units in their range. A unit consumes one random draw per lair, hit or miss, so
// its offset in the random stream is computable and units can run in parallel.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_FAUNA_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_FAUNA_H

#include "apps/rollout/four_x/kernels/blows.h"
#include "apps/rollout/four_x/kernels/roster.h"

DIALECT_BEGIN

// `map` is where the map starts among the constants.
FUNCTION u32 lair_list_start(Match match, u32 map, u32 hex, u32 tiles_on) {
  return map +
         far_constant(match, map + rule(match, kLairStartsAt) + tile_index(match, hex) + tiles_on);
}

FUNCTION u32 lairs_near(Match match, u32 map, u32 hex) {
  return lair_list_start(match, map, hex, 1u) - lair_list_start(match, map, hex, 0u);
}

// Returns the unit's remaining health. `random` is the generator's state at the unit's first draw.
FUNCTION u32 meet_lairs(Match match, u32 map, u32 hex, Combatant unit, u64 random) {
  const u32 first = lair_list_start(match, map, hex, 0u);
  const u32 lairs = lairs_near(match, map, hex);
  const u32 percent = has(unit.keywords, kStealth) ? rule(match, kRuleStealthPercent) : 100u;
  for (u32 lair = 0u; lair < lairs; ++lair) {
    const u32 tier = kTiersAt + far_constant(match, first + lair) * kTierWords;
    const u64 draw = draw_at(random, u64(lair));
    if (scale_below(u32(draw >> 32), 100000u) >= far_constant(match, tier + kTierChance) * percent)
      continue;
    unit.health = reduced(unit.health,
                          blow(match, 10u * far_constant(match, tier + kTierStrength),
                               fighting_strength(match, unit, 0u, true), unit.keywords, u32(draw)));
  }
  return unit.health;
}

FUNCTION Combatant combatant_of(Match match, u32 index, u32 strength_word) {
  const Words unit = unit_at(match, index);
  const Words owner = player_at(match, seat_of(get(unit_spots(match), index)));
  Combatant fighter;
  fighter.strength = type_word(match, get(unit, kUnitType), strength_word) +
                     get(owner, kPlayerTechnologies) * rule(match, kRuleTechnologyStrength);
  fighter.health = get(unit, kUnitHealth);
  fighter.keywords = keywords_of(match, unit);
  return fighter;
}

// `earlier_draws` are those of the owner's older units.
FUNCTION void face_lairs(Match match, u32 index, u32 earlier_draws) {
  const u32 spot = get(unit_spots(match), index);
  const u64 random = get_wide(player_at(match, seat_of(spot)), kPlayerRandom);
  const u32 health =
      meet_lairs(match, map_at(match), spot, combatant_of(match, index, kTypeDefense),
                 skip_draws(random, u64(earlier_draws)));
  set(unit_at(match, index), kUnitHealth, health);
  add(player_work(match, seat_of(spot)), kWorkDraws, lairs_near(match, map_at(match), spot));
  if (health == 0u) note_death(match);
}

FUNCTION void encounter_fauna(Match match, u32 index) {
  if (!has(tile_under(match, index), kTileHasLairs)) return;
  const Words spots = unit_spots(match);
  const u32 owner = get(spots, index) & kAnySeat;
  u32 earlier_draws = 0u;
  for (u32 other = 0u; other < index; ++other) {
    if (has(tile_under(match, other), kTileHasLairs) && has(get(spots, other), owner)) {
      earlier_draws += lairs_near(match, map_at(match), get(spots, other));
    }
  }
  face_lairs(match, index, earlier_draws);
}

FUNCTION void use_draws(Words player, u32 draws) {
  set_wide(player, kPlayerRandom, skip_draws(get_wide(player, kPlayerRandom), u64(draws)));
}

FUNCTION void end_fauna_phase(Match match) {
  if (take(work_of(match), kWorkNearLairs) == 0u) return;
  for (u32 seat = 0u; seat < rule(match, kSeatCount); ++seat) {
    use_draws(player_at(match, seat), take(player_work(match, seat), kWorkDraws));
  }
  remove_dead_units(match);
}

DIALECT_END

#endif
