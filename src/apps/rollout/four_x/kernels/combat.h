// Simultaneous combat in three passes: units pick targets, damage is accumulated, and then it is
// applied. So the order of the units does not matter.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_COMBAT_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_COMBAT_H

#include "apps/rollout/four_x/kernels/fauna.h"

DIALECT_BEGIN

// A unit's target is one of these, or the index of an enemy unit.
const u32 kAimsAtCity = 0xFFFFFFFEu;
const u32 kAimsAtNothing = 0xFFFFFFFFu;

FUNCTION bool besieges(Match match, u32 spot, u32 reach, u32 site) {
  const u32 city = get(site_spots(match), site);
  return (u32(has(city, enemies_of(spot))) & u32(hex_distance(spot, city) <= reach)) != 0u;
}

// `enemy` is the unit's `nearest_enemy`.
FUNCTION u32 aim_of(Match match, u32 index, u32 enemy) {
  const Words unit = unit_at(match, index);
  const u32 reach = reach_of(match, unit);
  const u32 site = province_of(tile_under(match, index));
  const u32 otherwise =
      kAimsAtNothing - u32(besieges(match, get(unit_spots(match), index), reach, site));
  return pick(all_ones_if(found_distance(enemy) <= reach), found_index(enemy), otherwise) |
         all_ones_if(has(keywords_of(match, unit), kFounder));
}

FUNCTION void aim_unit(Match match, u32 index) {
  const u32 aim = aim_of(match, index, nearest_enemy(match, index));
  set(unit_work(match, index), kWorkAim, aim);
  if (aim < kAimsAtCity) add(unit_work(match, aim), kWorkFlankers, 1u);
  if (aim != kAimsAtNothing) add(work_of(match), kWorkFights, 1u);
}

FUNCTION Combatant city_combatant(Match match, u32 site) {
  const Words city = city_at(match, site);
  const Words owner = player_at(match, seat_of(get(site_spots(match), site)));
  Combatant fighter;
  fighter.strength = rule(match, kRuleCityStrength) +
                     cached_constant(match, built_in(city), kBuiltDefense) +
                     get(city, kCityPopulation) * rule(match, kRuleCitizenStrength) +
                     get(owner, kPlayerCivics) * rule(match, kRuleCivicStrength);
  fighter.health = get(city, kCityHealth);
  fighter.keywords = 0u;
  return fighter;
}

FUNCTION void wound(Match match, u32 index, u32 damage, u32 dealers_keywords) {
  add(unit_work(match, index), kWorkDamage, damage);
  if (damage != 0u && has(dealers_keywords, kPoison)) add(unit_work(match, index), kWorkStings, 1u);
}

FUNCTION void strike(Match match, u32 index) {
  const Words work = unit_work(match, index);
  const u32 aim = get(work, kWorkAim);
  if (aim == kAimsAtNothing) return;
  const Words unit = unit_at(match, index);
  const u32 spot = get(unit_spots(match), index);

  Clash clash;
  clash.against_city = aim == kAimsAtCity;
  const u32 target = clash.against_city ? index : aim;
  const u32 target_spot = get(unit_spots(match), target);
  const u32 site = province_of(tile_under(match, target));
  clash.attacker = combatant_of(match, index, kTypeAttack);
  clash.attacker_moved = get(unit, kUnitRest) == 0u;
  clash.draw =
      draw_at(get_wide(player_at(match, seat_of(spot)), kPlayerRandom), u64(get(unit, kUnitRank)));
  clash.terrain_defense = 0u;
  clash.fortified_turns = 0u;
  clash.flankers = 0u;
  if (clash.against_city) {
    clash.defender = city_combatant(match, site);
  } else {
    clash.defender = combatant_of(match, aim, kTypeDefense);
    clash.terrain_defense = defense_of(tile_under(match, target));
    clash.fortified_turns = get(unit_at(match, aim), kUnitRest);
    clash.flankers = get(unit_work(match, aim), kWorkFlankers) - 1u;
  }

  const Blows blows = resolve(match, clash);
  wound(match, index, blows.to_attacker, clash.defender.keywords);
  if (!clash.against_city) wound(match, aim, blows.to_defender, clash.attacker.keywords);
  const bool defends_own_city = has(get(site_spots(match), site), target_spot & kAnySeat);
  const u32 site_damage = clash.against_city ? blows.to_defender
                          : defends_own_city ? blows.trampled
                                             : 0u;
  if (site_damage != 0u) {
    add(work_of(match), kWorkSitesAt + site, site_damage);
    add(work_of(match), kWorkSieges, 1u);
  }
  set(work, kWorkAim, blows.drained);
}

// It changes nothing in a unit that neither attacked nor was attacked.
FUNCTION void take_wounds(Match match, u32 index) {
  const Words work = unit_work(match, index);
  const Words unit = unit_at(match, index);
  const u32 attacked = all_ones_if(get(work, kWorkAim) != kAimsAtNothing);
  const u32 left = reduced(get(unit, kUnitHealth), take(work, kWorkDamage));
  const u32 drained = get(work, kWorkAim) & attacked & all_ones_if(left != 0u);
  set(unit, kUnitHealth, min(left + drained, rule(match, kRuleUnitHealth)));
  set(unit, kUnitRest, get(unit, kUnitRest) & ~attacked);
  if (take(work, kWorkStings) != 0u) set(unit, kUnitPoison, rule(match, kRulePoisonTurns));
  set(work, kWorkFlankers, 0u);
  increase(work_of(match), kWorkDeaths, u32(left == 0u));
}

// Applies the damage. Each player's random stream advances by one draw per unit, whether or not the
// unit fought.
FUNCTION void end_combat_phase(Match match) {
  for (u32 seat = 0u; seat < rule(match, kSeatCount); ++seat) {
    use_draws(player_at(match, seat), get(player_at(match, seat), kPlayerUnits));
  }
  if (take(work_of(match), kWorkFights) == 0u) return;
  for (u32 index = 0u; index < unit_count(match); ++index) take_wounds(match, index);
  remove_dead_units(match);
  if (take(work_of(match), kWorkSieges) == 0u) return;
  for (u32 site = 0u; site < site_count(match); ++site) {
    const u32 damage = take(work_of(match), kWorkSitesAt + site);
    const Words city = city_at(match, site);
    const u32 health = reduced(get(city, kCityHealth), damage);
    set(city, kCityHealth, health);
    increase(work_of(match), kWorkClaims, u32(damage != 0u && health == 0u));
  }
}

FUNCTION void recover(Match match, u32 index) {
  const Words unit = unit_at(match, index);
  const u32 health = get(unit, kUnitHealth);
  const u32 poison = get(unit, kUnitPoison);
  if (poison != 0u) {
    set(unit, kUnitPoison, poison - 1u);
    set(unit, kUnitHealth, max(reduced(health, rule(match, kRulePoisonDamage)), 1u));
  } else if (health < rule(match, kRuleUnitHealth)) {
    const u32 spot = get(unit_spots(match), index);
    const u32 own = spot & kAnySeat;
    const bool at_home = has(get(site_spots(match), province_of(tile_under(match, index))), own);
    const u32 searched = get(work_of(match), kWorkHealers) != 0u ? unit_count(match) : 0u;
    const u32 healer = nearest(unit_spots(match), searched, spot, own, kHealerSpot);
    const u32 healing =
        (get(unit, kUnitRest) != 0u ? rule(match, at_home ? kRuleHomeHealing : kRuleFieldHealing)
                                    : 0u) +
        (has(keywords_of(match, unit), kRegeneration) ? rule(match, kRuleRegeneration) : 0u) +
        (found_distance(healer) <= 1u ? rule(match, kRuleHealerHealing) : 0u);
    set(unit, kUnitHealth, min(health + healing, rule(match, kRuleUnitHealth)));
  }
}

DIALECT_END

#endif
