// The first phase: each city grows and produces, and then each player collects income and pays
// upkeep.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_ECONOMY_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_ECONOMY_H

#include "apps/rollout/four_x/kernels/roster.h"

DIALECT_BEGIN

const u32 kNoType = 0xFFFFFFFFu;
const u32 kNothingToBuild = 0xFFFFFFFFu;

FUNCTION u32 with_bonus(u32 amount, u32 percent) {
  return u32(min(u64(amount) * u64(100u + percent) / 100ul, 1000000000ul));
}

FUNCTION void grow(Match match, Words city, u32 harvest) {
  const u32 population = get(city, kCityPopulation);
  const u32 needed = rule(match, kGrowthAt + population);
  const u32 food =
      reduced(get(city, kCityFood) + harvest, population * rule(match, kRuleFoodPerCitizen));
  const bool grows = food >= needed && population < rule(match, kRuleMaxPopulation);
  set(city, kCityFood, grows ? 0u : min(food, needed));
  set(city, kCityPopulation, population + u32(grows));
}

FUNCTION bool may_have(Match match, Words player, bool founder) {
  return get(player, kPlayerUnits) < rule(match, kRuleMaxUnits) &&
         (!founder || (get(player, kPlayerFounders) < rule(match, kRuleMaxFounders) &&
                       get(match.state, kFreeSitesWord) != 0u));
}

// The next unit type in the faction's build list that suits the stance and that the player may
// train, or kNoType.
FUNCTION u32 unit_to_train(Match match, Words player, Words city) {
  const u32 stance = get(player, kPlayerStance);
  const bool founder = stance == kStanceExpand;
  if (stance == kStanceDevelop || !may_have(match, player, founder)) return kNoType;
  const ConstU32Ptr faction = faction_of(match, player);
  const u32 size = load(faction, kArmySize);
  u32 place = get(city, kCityTrained) % size;
  u32 chosen = kNoType;
  for (u32 tried = 0u; tried < size && chosen == kNoType; ++tried) {
    const u32 type = rule(match, load(faction, kArmyAt) + place);
    if (has(type_word(match, type, kTypeKeywords), kFounder) == founder &&
        type_word(match, type, kTypeTechnologies) <= get(player, kPlayerTechnologies)) {
      chosen = type;
    }
    place = place + 1u == size ? 0u : place + 1u;
  }
  return chosen;
}

FUNCTION void produce(Match match, u32 site, Words player, u32 amount) {
  const Words city = city_at(match, site);
  const u32 type = unit_to_train(match, player, city);
  const u32 cost = type != kNoType ? type_word(match, type, kTypeCost)
                                   : load(built_in(match, city), kNextBuildingCost);
  if (cost == kNothingToBuild) return;
  u32 stored = min(get(city, kCityProduction) + amount, rule(match, kRuleMaxStock));
  if (stored >= cost && type != kNoType) {
    set(work_of(match), kWorkOrdersAt + site, type + 1u);
    add(work_of(match), kWorkOrders, 1u);
  } else if (stored >= cost) {
    stored -= cost;
    increase(city, kCityBuildings, 1u);
  }
  set(city, kCityProduction, stored);
}

FUNCTION void run_city(Match match, u32 site) {
  const u32 spot = get(site_spots(match), site);
  if (has(spot, kFreeSite)) return;
  const Words city = city_at(match, site);
  const Words player = player_at(match, seat_of(spot));
  const ConstU32Ptr land =
      constants_from(match.constants, rule(match, kSitesAt) + site * kSiteWords);
  const ConstU32Ptr built = built_in(match, city);
  const u32 population = get(city, kCityPopulation);

  const Words income = player_work(match, seat_of(spot));
  add(income, kWorkGold,
      load(land, kSiteGold) + load(built, kBuiltGold) +
          population * rule(match, kRuleGoldPerCitizen));
  add(income, kWorkCosts, load(built, kBuiltUpkeep));
  add(income, kWorkScience,
      load(built, kBuiltScience) + population * rule(match, kRuleSciencePerCitizen));
  add(income, kWorkCulture, load(built, kBuiltCulture) + rule(match, kRuleCulturePerCity));

  grow(match, city, load(land, kSiteFood) + load(built, kBuiltFood));
  produce(match, site, player,
          with_bonus(
              load(land, kSiteProduction) + load(built, kBuiltProduction) +
                  population * rule(match, kRuleProductionPerCitizen),
              load(faction_of(match, player), kStanceArm) * rule(match, kRuleProductionPercent)));
  set(city, kCityHealth,
      min(get(city, kCityHealth) + rule(match, kRuleCityRepair), rule(match, kRuleCityHealth)));
}

// Creates the units that cities finished this turn. It is serial, in site order, because a player's
// unit limit may not admit them all.
FUNCTION void spawn_ordered_units(Match match) {
  if (take(work_of(match), kWorkOrders) == 0u) return;
  for (u32 site = 0u; site < rule(match, kSiteCount); ++site) {
    const u32 order = take(work_of(match), kWorkOrdersAt + site);
    if (order == 0u) continue;
    const u32 type = order - 1u;
    const u32 spot = get(site_spots(match), site);
    const bool founder = has(type_word(match, type, kTypeKeywords), kFounder);
    if (!may_have(match, player_at(match, seat_of(spot)), founder)) continue;
    const Words city = city_at(match, site);
    set(city, kCityProduction, get(city, kCityProduction) - type_word(match, type, kTypeCost));
    increase(city, kCityTrained, 1u);
    add_unit(match, seat_of(spot), type, spot & kHexMask);
  }
}

// Spends science on a technology, or culture on a civic. It relies on the layout: the level follows
// `stock_word`, and the cost step and the maximum level follow `cost_rule`.
FUNCTION void study(Match match, Words player, u32 stock_word, u32 cost_rule, u32 income) {
  const u32 level = get(player, stock_word + 1u);
  const u32 cost = rule(match, cost_rule) + level * rule(match, cost_rule + 1u);
  const u32 stock = min(get(player, stock_word) + income, rule(match, kRuleMaxStock));
  const bool rises = stock >= cost && level < rule(match, cost_rule + 2u);
  set(player, stock_word, rises ? stock - cost : stock);
  set(player, stock_word + 1u, level + u32(rises));
}

FUNCTION void disband_youngest(Match match, u32 seat) {
  u32 past = 0u;
  for (u32 index = 0u; index < unit_count(match); ++index) {
    if (has(get(unit_spots(match), index), seat_bit(seat))) past = index + 1u;
  }
  if (past != 0u) remove_unit(match, past - 1u);
}

FUNCTION void run_economy(Match match) {
  spawn_ordered_units(match);
  for (u32 seat = 0u; seat < rule(match, kSeatCount); ++seat) {
    const Words player = player_at(match, seat);
    const Words income = player_work(match, seat);
    const u32 wealth = load(faction_of(match, player), kStanceDevelop);
    const u32 gold = get(player, kPlayerGold) +
                     with_bonus(take(income, kWorkGold), wealth * rule(match, kRuleWealthPercent));
    const u32 costs = take(income, kWorkCosts) + get(player, kPlayerUpkeep);
    if (gold < costs) disband_youngest(match, seat);
    set(player, kPlayerGold, min(reduced(gold, costs), rule(match, kRuleMaxStock)));
    study(match, player, kPlayerScience, kRuleTechnologyCost, take(income, kWorkScience));
    study(match, player, kPlayerCulture, kRuleCivicCost, take(income, kWorkCulture));
  }
  remove_dead_units(match);
}

DIALECT_END

#endif
