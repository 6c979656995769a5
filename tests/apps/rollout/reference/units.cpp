// The units' side of the reference: moving, fighting, healing, founding and capturing.
#include <algorithm>
#include <array>
#include <limits>

#include "apps/rollout/reference/game.h"

namespace lockstep::reference {

using namespace kernels;

Soldier FourX::soldier(const Unit& unit, u32 strength) const {
  return {
      static_cast<int>(strength) + players[unit.seat].science.level * rule(kRuleTechnologyStrength),
      unit.health, world_.keywords[unit.type]};
}

Unit* FourX::nearest_enemy(const Unit& unit) {
  Unit* nearest = nullptr;
  i64 best = std::numeric_limits<i64>::max();
  for (Player& player : players) {
    if (&player == &players[unit.seat]) continue;
    for (Unit& enemy : player.units) {
      const i64 nearness = i64{distance(unit.hex, enemy.hex)} << 32 | enemy.id;
      if (nearness > best) continue;
      nearest = &enemy;
      best = nearness;
    }
  }
  return nearest;
}

template <class Wanted>
std::optional<Hex> FourX::nearest_site(Hex from, Wanted wanted) const {
  std::optional<Hex> nearest;
  int best = std::numeric_limits<int>::max();
  for (std::size_t site = 0; site < cities.size(); ++site) {
    const Hex hex = world_.sites[site].hex;
    if (!wanted(cities[site]) || distance(from, hex) >= best) continue;
    nearest = hex;
    best = distance(from, hex);
  }
  return nearest;
}

// Where it heads, and how near it stops.
std::pair<Hex, int> FourX::goal_of(const Unit& unit) {
  if (is(unit, Keyword::Founder)) {
    return {nearest_site(unit.hex, [](const auto& city) { return !city; }).value_or(unit.hex), 0};
  }
  const bool attacks = players[unit.seat].stance == kStanceAttack;
  const Unit* enemy = nearest_enemy(unit);
  if (enemy != nullptr &&
      distance(unit.hex, enemy->hex) <= rule(attacks ? kRuleSight : kRuleGuardRadius)) {
    return {enemy->hex, reach(unit)};
  }
  const auto is_wanted = [&](const auto& city) {
    return city && (city->seat != unit.seat) == attacks;
  };
  return {nearest_site(unit.hex, is_wanted).value_or(unit.hex), attacks ? reach(unit) : 0};
}

std::optional<Hex> FourX::step(const Unit& unit, Hex goal) const {
  static constexpr std::array<Hex, 6> kClockwise = {
      {{1, 0}, {0, 1}, {-1, 1}, {-1, 0}, {0, -1}, {1, -1}}};
  const int q = goal.q - unit.hex.q;
  const int r = goal.r - unit.hex.r;
  const auto alignment = [&](Hex way) { return way.q * q + way.r * r + (way.q + way.r) * (q + r); };
  const auto straight = std::ranges::max_element(kClockwise, {}, alignment) - kClockwise.begin();
  for (const int turning : {0, 1, -1, 2, -2, 3}) {
    const Hex way = kClockwise[(straight + turning + 6) % 6];
    const Hex next{unit.hex.q + way.q, unit.hex.r + way.r};
    if (next == unit.came_from || !world_.is_on_map(next)) continue;
    if (world_.tile(next).terrain->cost != 0 || is(unit, Keyword::Flying)) return next;
  }
  return std::nullopt;
}

void FourX::march(Unit& unit, Hex goal, int within) const {
  const Hex start = unit.hex;
  for (auto moves = static_cast<int>(type_of(unit).moves);
       moves > 0 && distance(unit.hex, goal) > within;) {
    const std::optional<Hex> next = step(unit, goal);
    unit.came_from = unit.hex;
    if (!next) break;
    unit.hex = *next;
    const bool is_swift = is(unit, Keyword::Flying) || is(unit, Keyword::Pathfinder);
    moves -= is_swift ? 1 : static_cast<int>(world_.tile(*next).terrain->cost);
  }
  unit.rest = unit.hex == start ? unit.rest + 1 : 0;
  if (unit.hex == start) unit.came_from = start;
}

void FourX::movement() {
  goals_.clear();
  for (const Player& player : players) {
    for (const Unit& unit : player.units) goals_.push_back(goal_of(unit));
  }
  auto goal = goals_.begin();
  for (Player& player : players) {
    for (Unit& unit : player.units) {
      march(unit, goal->first, goal->second);
      ++goal;
    }
  }
}

void FourX::fauna() {
  for (Player& player : players) {
    for (Unit& unit : player.units) {
      if (world_.tile(unit.hex).lairs.empty()) continue;
      unit.health =
          world_.meet_lairs(unit.hex, soldier(unit, type_of(unit).defense), player.random);
    }
  }
  killed_by_lairs += remove_dead();
}

City* FourX::besieged_by(const Unit& unit) {
  const std::size_t site = world_.tile(unit.hex).province;
  const bool besieges = cities[site] && cities[site]->seat != unit.seat &&
                        !is(unit, Keyword::Founder) &&
                        distance(unit.hex, world_.sites[site].hex) <= reach(unit);
  return besieges ? &*cities[site] : nullptr;
}

void FourX::combat() {
  orders_.clear();
  for (Player& player : players) {
    for (Unit& unit : player.units) {
      const u64 draw = player.random.next();
      if (is(unit, Keyword::Founder)) continue;
      Unit* enemy = nearest_enemy(unit);
      if (enemy != nullptr && distance(unit.hex, enemy->hex) <= reach(unit)) {
        orders_.push_back({&unit, enemy, nullptr, draw});
        ++enemy->attackers;
      } else if (City* city = besieged_by(unit)) {
        orders_.push_back({&unit, nullptr, city, draw});
      }
    }
  }

  if (orders_.empty()) return;

  for (Order& order : orders_) {
    const Soldier attacker = soldier(*order.attacker, type_of(*order.attacker).attack);
    const bool moved = order.attacker->rest == 0;
    if (const Unit* defender = order.defender) {
      const auto terrain = static_cast<int>(world_.tile(defender->hex).terrain->defense);
      order.result = world_.resolve({attacker, soldier(*defender, type_of(*defender).defense),
                                     terrain, defender->rest, defender->attackers - 1, moved},
                                    order.draw);
      continue;
    }
    const City& city = *order.city;
    const int strength = rule(kRuleCityStrength) + city.population * rule(kRuleCitizenStrength) +
                         players[city.seat].culture.level * rule(kRuleCivicStrength) +
                         world_.built[city.buildings].defense;
    order.result =
        world_.resolve({attacker, {strength, city.health, {}}, 0, 0, 0, moved, true}, order.draw);
  }

  const auto hurt = [&](Unit& unit, u32 damage, const Unit* by) {
    unit.health -= static_cast<int>(damage);
    if (damage != 0 && by != nullptr && is(*by, Keyword::Poison))
      unit.poison = rule(kRulePoisonTurns);
  };
  const auto batter = [](City& city, u32 damage) {
    city.health = std::max(city.health - static_cast<int>(damage), 0);
  };
  for (const Order& order : orders_) {
    order.attacker->rest = 0;
    hurt(*order.attacker, order.result.to_attacker, order.defender);
    if (order.defender == nullptr) {
      batter(*order.city, order.result.to_defender);
      continue;
    }
    order.defender->attackers = 0;
    hurt(*order.defender, order.result.to_defender, order.attacker);
    std::optional<City>& home = cities[world_.tile(order.defender->hex).province];
    if (home && home->seat == order.defender->seat) batter(*home, order.result.trampled);
  }
  for (const Order& order : orders_) {
    int& health = order.attacker->health;
    if (health > 0)
      health = std::min(health + static_cast<int>(order.result.drained), rule(kRuleUnitHealth));
  }
  killed_in_combat += remove_dead();
}

void FourX::recovery() {
  for (Player& player : players) {
    for (Unit& unit : player.units) {
      if (unit.poison > 0) {
        --unit.poison;
        unit.health = std::max(unit.health - rule(kRulePoisonDamage), 1);
        continue;
      }
      if (unit.health == rule(kRuleUnitHealth)) continue;
      const std::optional<City>& city = cities[world_.tile(unit.hex).province];
      if (unit.rest > 0)
        unit.health += rule(city && city->seat == unit.seat ? kRuleHomeHealing : kRuleFieldHealing);
      if (is(unit, Keyword::Regeneration)) unit.health += rule(kRuleRegeneration);
      const auto tends = [&](const Unit& other) {
        return distance(unit.hex, other.hex) <= 1 && is(other, Keyword::Healer);
      };
      if (std::ranges::any_of(player.units, tends)) unit.health += rule(kRuleHealerHealing);
      unit.health = std::min(unit.health, rule(kRuleUnitHealth));
    }
  }
}

void FourX::conquest() {
  // Only a unit whose province has no city, or one with no health, can change anything.
  claimants_.clear();
  for (Player& player : players) {
    for (Unit& unit : player.units) {
      const std::optional<City>& city = cities[world_.tile(unit.hex).province];
      if (city ? city->health == 0 : is(unit, Keyword::Founder)) claimants_.push_back(&unit);
    }
  }
  if (claimants_.empty()) return judge();
  std::ranges::sort(claimants_, {}, &Unit::id);
  for (Unit* unit : claimants_) {
    const std::size_t site = world_.tile(unit->hex).province;
    if (City* city = besieged_by(*unit); city != nullptr && city->health == 0) {
      city->seat = unit->seat;
      city->population = (city->population + 1) / 2;
      city->food = 0;
      city->production = 0;
      city->health = std::min(rule(kRuleCapturedHealth), rule(kRuleCityHealth));
      ++captures;
    } else if (!cities[site] && unit->hex == world_.sites[site].hex &&
               is(*unit, Keyword::Founder)) {
      cities[site] = City{unit->seat, rule(kRuleCityHealth)};
      unit->health = 0;
    }
  }
  remove_dead();
  for (int seat = 0; seat < std::ssize(players); ++seat) {
    if (city_count(seat) == 0) players[seat].units.clear();
  }
  judge();
}

}  // namespace lockstep::reference
