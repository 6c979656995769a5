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
  const u32 grows = u32(food >= needed) & u32(population < rule(match, kRuleMaxPopulation));
  set(city, kCityFood, min(food, needed) & (grows - 1u));
  set(city, kCityPopulation, population + grows);
}

FUNCTION bool may_have(Match match, Words player, bool founder) {
  const u32 may_found = u32(get(player, kPlayerFounders) < rule(match, kRuleMaxFounders)) &
                        u32(get(match.state, kFreeSitesWord) != 0u);
  return (u32(get(player, kPlayerUnits) < rule(match, kRuleMaxUnits)) &
          (u32(!founder) | may_found)) != 0u;
}

// What all of a player's cities go by in one turn.
struct Orders {
  u32 training_row;  // Of the faction's table; see kTrainingAt.
  u32 army_size;
  u32 builds;  // All ones if they are to train nothing.
  u32 bonus_percent;
};

FUNCTION Orders orders_of(Match match, u32 seat) {
  const Words player = player_at(match, seat);
  const u32 faction = faction_of(player);
  const u32 stance = get(player, kPlayerStance);
  const bool founder = stance == kStanceExpand;
  const u32 technologies =
      min(get(player, kPlayerTechnologies), cached_constant(match, faction, kArmyTechnologies));
  Orders orders;
  orders.army_size = cached_constant(match, faction, kArmySize);
  orders.training_row = cached_constant(match, faction, kTrainingAt) +
                        (2u * technologies + u32(founder)) * orders.army_size;
  orders.builds =
      all_ones_if(stance == kStanceDevelop) | all_ones_if(!may_have(match, player, founder));
  orders.bonus_percent =
      cached_constant(match, faction, kStanceArm) * rule(match, kRuleProductionPercent);
  return orders;
}

FUNCTION void produce(Match match, u32 site, Orders orders, u32 amount) {
  const Words city = city_at(match, site);
  const u32 type =
      orders.builds |
      far_constant(match, orders.training_row + get(city, kCityTrained) % orders.army_size);
  const u32 trains = all_ones_if(type != kNoType);
  const u32 cost = pick(trains, type_word(match, type & trains, kTypeCost),
                        cached_constant(match, built_in(city), kNextBuildingCost));
  if (cost == kNothingToBuild) return;
  const u32 stored = min(get(city, kCityProduction) + with_bonus(amount, orders.bonus_percent),
                         rule(match, kRuleMaxStock));
  const u32 finishes = all_ones_if(stored >= cost);
  set(work_of(match), kWorkSitesAt + site, finishes & (type + 1u));
  add(work_of(match), kWorkOrders, finishes & trains & 1u);
  increase(city, kCityBuildings, finishes & ~trains & 1u);
  set(city, kCityProduction, stored - (finishes & ~trains & cost));
}

FUNCTION void run_city(Match match, u32 site, u32 seat, Orders orders) {
  const Words city = city_at(match, site);
  const ConstU32Ptr land =
      constants_from(match.constants, map_at(match) + rule(match, kSitesAt) + site * kSiteWords);
  const u32 built = built_in(city);
  const u32 population = get(city, kCityPopulation);

  const Words income = player_work(match, seat);
  add(income, kWorkGold,
      load(land, kSiteGold) + cached_constant(match, built, kBuiltGold) +
          population * rule(match, kRuleGoldPerCitizen));
  add(income, kWorkCosts, cached_constant(match, built, kBuiltUpkeep));
  add(income, kWorkScience,
      cached_constant(match, built, kBuiltScience) +
          population * rule(match, kRuleSciencePerCitizen));
  add(income, kWorkCulture,
      cached_constant(match, built, kBuiltCulture) + rule(match, kRuleCulturePerCity));

  grow(match, city, load(land, kSiteFood) + cached_constant(match, built, kBuiltFood));
  produce(match, site, orders,
          load(land, kSiteProduction) + cached_constant(match, built, kBuiltProduction) +
              population * rule(match, kRuleProductionPerCitizen));
  const u32 health = get(city, kCityHealth) + rule(match, kRuleCityRepair);
  set(city, kCityHealth, min(health, rule(match, kRuleCityHealth)));
  if (health == 0u) add(work_of(match), kWorkClaims, 1u);
}

FUNCTION void run_site(Match match, u32 site) {
  const u32 spot = get(site_spots(match), site);
  if (!has(spot, kFreeSite)) run_city(match, site, seat_of(spot), orders_of(match, seat_of(spot)));
}

// Creates the units that cities finished this turn. It is serial, in site order, because a player's
// unit limit may not admit them all.
FUNCTION void spawn_ordered_units(Match match) {
  u32 orders = take(work_of(match), kWorkOrders);
  for (u32 site = 0u; orders != 0u; ++site) {
    const u32 order = take(work_of(match), kWorkSitesAt + site);
    if (order == 0u) continue;
    --orders;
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
  const u32 rises = u32(stock >= cost) & u32(level < rule(match, cost_rule + 2u));
  set(player, stock_word, stock - rises * cost);
  set(player, stock_word + 1u, level + rises);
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
    const u32 wealth = cached_constant(match, faction_of(player), kStanceDevelop);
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
