#include "apps/rollout/reference/world.h"

#include <algorithm>
#include <cmath>

namespace lockstep::reference {

using namespace kernels;

World::World(const four_x::Setup& scenario, const four_x::Map& map)
    : setup(scenario),
      map_seed(map.seed),
      width_(static_cast<int>(map.width)),
      height_(static_cast<int>(map.height)),
      tiles_(map.terrain.size()),
      growth_(1) {
  for (const four_x::UnitType& type : setup.rules.units.kinds) keywords.push_back({type.keywords});
  built.emplace_back();
  for (const four_x::Building& building : setup.rules.buildings.kinds) {
    const auto plus = [](int sum, u32 more) { return sum + static_cast<int>(more); };
    const Built sum = built.back();
    built.push_back({plus(sum.food, building.yields.food),
                     plus(sum.production, building.yields.production),
                     plus(sum.gold, building.yields.gold), plus(sum.science, building.science),
                     plus(sum.culture, building.culture), plus(sum.defense, building.defense),
                     plus(sum.upkeep, building.upkeep)});
  }
  for (int n = 0; n < rule(kRuleMaxPopulation); ++n) {
    growth_.push_back(rule(kRuleGrowthBase) + rule(kRuleGrowthStep) * n +
                      static_cast<int>(std::sqrt(n * n * n)));
  }
  for (int difference = -1000; difference <= 1000; ++difference) {
    curve_.push_back(std::llround(65536 * std::exp(difference / (10.0 * rule(kRuleCurveScale)))));
  }
  for (const four_x::Place site : map.sites) sites.push_back({Hex::at(site), {}});
  for (u32 row = 0; row < map.height; ++row) {
    for (u32 column = 0; column < map.width; ++column) {
      const Hex hex = Hex::at({column, row});
      Tile& here = tiles_[row * map.width + column];
      here.terrain = &setup.rules.terrain[map.terrain_at({column, row})];
      for (std::size_t i = 0; i < sites.size(); ++i) {
        if (distance(hex, sites[i].hex) < distance(hex, sites[here.province].hex))
          here.province = i;
        if (distance(hex, sites[i].hex) > 1) continue;
        sites[i].yields.food += here.terrain->yields.food;
        sites[i].yields.production += here.terrain->yields.production;
        sites[i].yields.gold += here.terrain->yields.gold;
      }
      for (const four_x::Lair& lair : map.lairs) {
        const four_x::LairTier& tier = setup.rules.lairs[lair.tier];
        if (distance(hex, Hex::at(lair.place)) <= static_cast<int>(tier.range))
          here.lairs.push_back(&tier);
      }
    }
  }
}

int World::tenths(const Soldier& soldier, int bonus, bool feels_wounds) const {
  int strength = 10 * (soldier.strength + bonus);
  if (feels_wounds && !soldier.keywords.contains(Keyword::Berserk)) {
    strength -=
        10 * rule(kRuleWounds) * (rule(kRuleUnitHealth) - soldier.health) / rule(kRuleUnitHealth);
  }
  return std::max(strength, 10);
}

int World::blow(int own, int other, const Keywords& target, u32 bits) const {
  i64 factor = 0;  // In 65,536ths.
  if (setup.rules[kRuleCurve] == kExponentialCurve) {
    factor = curve_[std::clamp(own - other, -1000, 1000) + 1000];
  } else {
    const i64 weaker = std::min(own, other);
    const i64 stronger = std::min<i64>(std::max(own, other), 16 * weaker);
    const i64 base = 65536 * (stronger + 3 * weaker) / (4 * weaker);
    const i64 square = base * base / 65536;
    factor = (square * square / 65536 + 65536) / 2;
    if (own < other) factor = 0xFFFFFFFF / factor;
  }
  const int percent = 100 - rule(kRuleSpread) + below(bits, 2 * rule(kRuleSpread) + 1);
  auto damage = static_cast<int>(
      std::min<i64>((factor * rule(kRuleBaseDamage) * percent / 65536 + 50) / 100, 100'000));
  if (target.contains(Keyword::Armored)) damage -= rule(kRuleArmor);
  return std::max(damage, 1);
}

CombatResult World::resolve(const Attack& attack, u64 draw) const {
  const Keywords& attacking = attack.attacker.keywords;
  const Keywords& defending = attack.defender.keywords;
  int attack_bonus = std::min(attack.flankers, rule(kRuleMaxFlankers)) * rule(kRuleFlank);
  int defense_bonus =
      std::min(attack.fortified_turns, rule(kRuleFortifyTurns)) * rule(kRuleFortify);
  if (attacking.contains(Keyword::Charge)) {
    if (defending.contains(Keyword::Brace)) {
      defense_bonus += rule(kRuleBrace);
    } else if (attack.attacker_moved) {
      attack_bonus += rule(kRuleCharge);
    }
  }
  if (attack.against_city && attacking.contains(Keyword::Siege)) attack_bonus += rule(kRuleSiege);
  if (!defending.contains(Keyword::Flying)) defense_bonus += attack.terrain_defense;

  const int offense = tenths(attack.attacker, attack_bonus, true);
  const int defense = tenths(attack.defender, defense_bonus, !attack.against_city);
  int strike = blow(offense, defense, defending, draw >> 32);
  int answer = 0;
  if (!attacking.contains(Keyword::Ranged) && !defending.contains(Keyword::Founder)) {
    answer = blow(defense, offense, attacking, static_cast<u32>(draw));
  }
  const auto weakened = [](int damage, int health, int taken) {
    return taken >= health ? 0 : damage * (health - taken) / health;
  };
  if (attacking.contains(Keyword::FirstStrike) != defending.contains(Keyword::FirstStrike)) {
    if (attacking.contains(Keyword::FirstStrike)) {
      answer = weakened(answer, attack.defender.health, strike);
    } else {
      strike = weakened(strike, attack.attacker.health, answer);
    }
  }

  CombatResult result{.to_defender = static_cast<u32>(strike),
                      .to_attacker = static_cast<u32>(answer)};
  if (attack.against_city) return result;
  const int taken = std::min(strike, attack.defender.health);
  if (attacking.contains(Keyword::LifeDrain))
    result.drained = taken * rule(kRuleDrainPercent) / 100;
  if (attacking.contains(Keyword::Trample)) result.trampled = strike - taken;
  return result;
}

int World::meet_lairs(Hex hex, Soldier unit, SplitMix64& random) const {
  for (const four_x::LairTier* lair : tile(hex).lairs) {
    const u64 draw = random.next();
    const int percent = unit.keywords.contains(Keyword::Stealth) ? rule(kRuleStealthPercent) : 100;
    if (below(draw >> 32, 100'000) >= static_cast<int>(lair->chance) * percent) continue;
    const int damage = blow(10 * static_cast<int>(lair->strength), tenths(unit, 0, true),
                            unit.keywords, static_cast<u32>(draw));
    unit.health = std::max(unit.health - damage, 0);
  }
  return unit.health;
}

}  // namespace lockstep::reference
