// The players' side of the reference: choices, cities, accounts and victory.
#include "apps/rollout/reference/game.h"

#include <algorithm>

#include "apps/rollout/four_x/kernels/layout.h"

namespace lockstep::reference {

using namespace kernels;

FourX::FourX(const World& world, u64 seed, u64 game) : cities(world.sites.size()), world_(world) {
  const four_x::Setup& setup = world.setup;
  const u64 first_of_game = SplitMix64(seed).next() + game * 0x9E3779B97F4A7C15;
  SplitMix64 lanes(SplitMix64(first_of_game).next());
  for (std::size_t seat = 0; seat < setup.players.size(); ++seat) {
    Player& player = players.emplace_back();
    player.index = static_cast<int>((seat + game) % setup.players.size());
    player.faction = &setup.rules.factions[setup.factions[player.index]];
    player.random = SplitMix64(lanes.next());
    player.gold = std::min(rule(kRuleStartingGold), rule(kRuleMaxStock));
    cities[seat] = City{static_cast<int>(seat), rule(kRuleCityHealth)};
  }
  for (const four_x::PlacedUnit& unit : setup.units) {
    add_unit(static_cast<int>(unit.seat), unit.type, Hex::at(unit.place));
  }
}

void FourX::play_turn(const std::vector<u32>& actions) {
  if (ending != 0) return;
  decide(actions);
  economy();
  movement();
  fauna();
  combat();
  recovery();
  conquest();
}

void FourX::add_unit(int seat, u32 type, Hex hex) {
  players[seat].units.push_back({next_id_++, seat, type, hex, hex, rule(kRuleUnitHealth)});
}

int FourX::remove_dead() {
  std::size_t removed = 0;
  for (Player& player : players) {
    removed += std::erase_if(player.units, [](const Unit& unit) { return unit.health <= 0; });
  }
  return static_cast<int>(removed);
}

int FourX::city_count(int seat) const {
  return static_cast<int>(
      std::ranges::count_if(cities, [&](const auto& city) { return city && city->seat == seat; }));
}

int FourX::founder_count(int seat) const {
  return static_cast<int>(std::ranges::count_if(
      players[seat].units, [&](const Unit& unit) { return is(unit, Keyword::Founder); }));
}

bool FourX::has_free_site() const {
  return std::ranges::any_of(cities, [](const auto& city) { return !city; });
}

u32 FourX::legal_actions(int seat) const {
  if (ending != 0 || turn % rule(kRuleDecisionTurns) != 0 || city_count(seat) == 0) return 0;
  const auto units = std::ssize(players[seat].units);
  u32 legal = 1 << kStanceDevelop;
  if (has_free_site()) legal |= 1 << kStanceExpand;
  if (units < rule(kRuleMaxUnits)) legal |= 1 << kStanceArm;
  if (units > founder_count(seat)) legal |= 1 << kStanceAttack;
  return legal;
}

void FourX::decide(const std::vector<u32>& actions) {
  for (int seat = 0; seat < std::ssize(players); ++seat) {
    const u32 legal = legal_actions(seat);
    if (legal == 0) continue;
    Player& player = players[seat];
    const auto weight = [&](u32 stance) {
      return (legal >> stance & 1) != 0 ? static_cast<int>(player.faction->weights[stance]) : 0;
    };
    int total = 0;
    for (u32 stance = 0; stance < kStanceCount; ++stance) total += weight(stance);
    int drawn = below(player.random.next() >> 32, total);
    player.stance = total == 0 ? kStanceDevelop : 0;
    while (total != 0 && (drawn -= weight(player.stance)) >= 0) ++player.stance;
    const std::size_t decision = turn / rule(kRuleDecisionTurns);
    const std::vector<u32>& opening = player.faction->opening;
    if (decision < opening.size() && (legal >> opening[decision] & 1) != 0)
      player.stance = opening[decision];
    if (!actions.empty() && actions[seat] != kScripted) player.stance = actions[seat];
  }
  ++turn;
}

bool FourX::may_have(int seat, bool founder) const {
  if (std::ssize(players[seat].units) >= rule(kRuleMaxUnits)) return false;
  return !founder || (founder_count(seat) < rule(kRuleMaxFounders) && has_free_site());
}

std::optional<u32> FourX::unit_to_train(const City& city) const {
  const Player& player = players[city.seat];
  const bool founder = player.stance == kStanceExpand;
  if (player.stance == kStanceDevelop || !may_have(city.seat, founder)) return std::nullopt;
  const std::vector<u32>& army = player.faction->army;
  for (std::size_t i = 0; i < army.size(); ++i) {
    const u32 type = army[(city.trained + i) % army.size()];
    if (world_.keywords[type].contains(Keyword::Founder) == founder &&
        static_cast<int>(world_.setup.rules.units[type].technologies) <= player.science.level) {
      return type;
    }
  }
  return std::nullopt;
}

void FourX::economy() {
  const four_x::Rules& rules = world_.setup.rules;
  const i64 max_stock = rule(kRuleMaxStock);
  incomes_.assign(players.size(), {});
  finished_units_.clear();
  for (std::size_t site = 0; site < cities.size(); ++site) {
    if (!cities[site]) continue;
    City& city = *cities[site];
    Income& income = incomes_[city.seat];
    const four_x::Yields& land = world_.sites[site].yields;
    i64 food = city.food + i64{land.food} - city.population * rule(kRuleFoodPerCitizen);
    i64 production = land.production + city.population * rule(kRuleProductionPerCitizen);
    income.gold += land.gold + city.population * rule(kRuleGoldPerCitizen);
    income.science += city.population * rule(kRuleSciencePerCitizen);
    income.culture += rule(kRuleCulturePerCity);
    const Built& built = world_.built[city.buildings];
    food += built.food;
    production += built.production;
    income.gold += built.gold;
    income.science += built.science;
    income.culture += built.culture;
    income.costs += built.upkeep;

    const int needed = world_.food_to_grow(city.population);
    city.food = static_cast<int>(std::clamp<i64>(food, 0, needed));
    if (food >= needed && city.population < rule(kRuleMaxPopulation)) {
      ++city.population;
      city.food = 0;
    }

    production += production * players[city.seat].faction->weights[kStanceArm] *
                  rule(kRuleProductionPercent) / 100;
    if (const std::optional<u32> type = unit_to_train(city)) {
      city.production = std::min(city.production + production, max_stock);
      if (city.production >= rules.units[*type].cost) finished_units_.emplace_back(site, *type);
    } else if (city.buildings < rules.buildings.kinds.size()) {
      const four_x::Building& next = rules.buildings.kinds[city.buildings];
      city.production = std::min(city.production + production, max_stock);
      if (city.production >= next.cost) {
        city.production -= next.cost;
        ++city.buildings;
      }
    }
    city.health = std::min(city.health + rule(kRuleCityRepair), rule(kRuleCityHealth));
  }

  for (const auto& [site, type] : finished_units_) {
    City& city = *cities[site];
    if (!may_have(city.seat, world_.keywords[type].contains(Keyword::Founder))) continue;
    city.production -= rules.units[type].cost;
    ++city.trained;
    add_unit(city.seat, type, world_.sites[site].hex);
  }

  const auto study = [&](Progress& progress, i64 income, int first_cost, int cost_step, int most) {
    progress.stock = std::min(progress.stock + income, max_stock);
    const i64 cost = first_cost + progress.level * cost_step;
    if (progress.stock < cost || progress.level == most) return;
    progress.stock -= cost;
    ++progress.level;
  };
  for (std::size_t seat = 0; seat < players.size(); ++seat) {
    Player& player = players[seat];
    const Income& income = incomes_[seat];
    const i64 bonus =
        income.gold * player.faction->weights[kStanceDevelop] * rule(kRuleWealthPercent) / 100;
    player.gold += std::min<i64>(income.gold + bonus, 1'000'000'000) - income.costs;
    for (const Unit& unit : player.units) player.gold -= type_of(unit).upkeep;
    if (player.gold < 0 && !player.units.empty()) player.units.pop_back();
    player.gold = std::clamp<i64>(player.gold, 0, max_stock);
    study(player.science, income.science, rule(kRuleTechnologyCost), rule(kRuleTechnologyCostStep),
          rule(kRuleMaxTechnologies));
    study(player.culture, income.culture, rule(kRuleCivicCost), rule(kRuleCivicCostStep),
          rule(kRuleMaxCivics));
  }
}

int FourX::score(int seat) const {
  if (city_count(seat) == 0) return 0;
  int points = players[seat].science.level * rule(kRuleTechnologyScore) +
               players[seat].culture.level * rule(kRuleCivicScore);
  for (const std::optional<City>& city : cities) {
    if (!city || city->seat != seat) continue;
    points += rule(kRuleCityScore) + city->population * rule(kRuleCitizenScore) +
              static_cast<int>(city->buildings) * rule(kRuleBuildingScore);
  }
  return points;
}

void FourX::judge() {
  const auto holds_as_the_first = [&](const auto& capital) {
    return capital->seat == cities[0]->seat;
  };
  if (std::all_of(cities.begin(), cities.begin() + std::ssize(players), holds_as_the_first)) {
    ending = kDomination;
    winner = cities[0]->seat;
  } else if (turn >= rule(kRuleTurnLimit)) {
    ending = kScoreVictory;
    std::vector<int> scores(players.size());
    for (int seat = 0; seat < std::ssize(players); ++seat) scores[seat] = score(seat);
    const auto best = std::ranges::max_element(scores);
    if (std::ranges::count(scores, *best) == 1) winner = best - scores.begin();
  }
}

std::vector<u32> FourX::words() const {
  std::vector<u32> state;
  const auto put = [&](std::initializer_list<i64> values) {
    state.insert(state.end(), values.begin(), values.end());
  };
  const auto pad = [&](std::size_t used, std::size_t room) {
    state.resize(state.size() + room - used);
  };
  const auto padded = [](std::size_t count) {
    return (count + kSearchWidth - 1) / kSearchWidth * kSearchWidth;
  };
  const auto packed = [&](Hex hex) {
    return (hex.q + world_.setup.map.height / 2 + 1) | (hex.r + 1) << kHexBits;
  };

  std::vector<std::pair<const Unit*, i64>> ranked_units;
  for (const Player& player : players) {
    for (const Unit& unit : player.units)
      ranked_units.emplace_back(&unit, &unit - player.units.data());
  }
  std::ranges::sort(ranked_units, {}, [](const auto& ranked) { return ranked.first->id; });
  put({turn, ending, ending != 0 ? winner : 0, std::ssize(ranked_units),
       std::ranges::count_if(cities, [](const auto& city) { return !city; }), std::ssize(cities),
       world_.map_seed, 0});
  for (int seat = 0; seat < std::ssize(players); ++seat) {
    const Player& player = players[seat];
    i64 upkeep = 0;
    for (const Unit& unit : player.units) upkeep += type_of(unit).upkeep;
    put({static_cast<u32>(player.random.state()), static_cast<u32>(player.random.state() >> 32),
         player.index, player.stance, player.gold, player.science.stock, player.science.level,
         player.culture.stock, player.culture.level, city_count(seat), std::ssize(player.units),
         founder_count(seat), upkeep});
  }

  for (std::size_t site = 0; site < cities.size(); ++site) {
    put({packed(world_.sites[site].hex) |
         (cities[site] ? 1u << (kSeatShift + cities[site]->seat) : kFreeSite)});
  }
  const std::size_t most_sites = world_.setup.recipe.most_sites;
  pad(cities.size(), padded(most_sites));
  for (const std::optional<City>& city : cities) {
    if (city)
      put({city->population, city->food, city->production, static_cast<i64>(city->buildings),
           city->health, city->trained});
    if (!city) pad(0, kCityWords);
  }
  pad(cities.size() * kCityWords, most_sites * kCityWords);

  const std::size_t room = players.size() * rule(kRuleMaxUnits);
  for (const auto& [unit, rank] : ranked_units) {
    put({packed(unit->hex) | 1u << (kSeatShift + unit->seat) |
         (is(*unit, Keyword::Healer) ? kHealerSpot : 0)});
  }
  pad(ranked_units.size(), padded(room));
  for (const auto& [unit, rank] : ranked_units) {
    put({unit->type, unit->health, unit->poison, unit->rest, packed(unit->came_from), rank});
  }
  pad(ranked_units.size() * kUnitWords, room * kUnitWords);
  return state;
}

}  // namespace lockstep::reference
