// Reads a rules file. The limits keep every sum in the game within 32 bits.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "apps/rollout/four_x/kernels/layout.h"
#include "apps/rollout/four_x/setup.h"

namespace lockstep::four_x {
namespace {

using namespace kernels;

constexpr u32 kMostCost = 1'000'000;
constexpr std::size_t kLongestOpening = 1000;

struct Number {
  std::string_view section;
  std::string_view key;
  u32 rule;
  u32 least;
  u32 most;
};

constexpr Number kNumbers[] = {
    {"game", "turn_limit", kRuleTurnLimit, 1, 10'000},
    {"game", "decision_turns", kRuleDecisionTurns, 1, 10'000},
    {"game", "max_units", kRuleMaxUnits, 1, 128},
    {"game", "max_founders", kRuleMaxFounders, 0, 128},
    {"game", "max_stock", kRuleMaxStock, 1, 1'000'000'000},
    {"economy", "starting_gold", kRuleStartingGold, 0, 1'000'000},
    {"economy", "gold_per_citizen", kRuleGoldPerCitizen, 0, 100},
    {"economy", "science_per_citizen", kRuleSciencePerCitizen, 0, 100},
    {"economy", "culture_per_city", kRuleCulturePerCity, 0, 1000},
    {"economy", "wealth_percent", kRuleWealthPercent, 0, 100},
    {"economy", "production_percent", kRuleProductionPercent, 0, 100},
    {"technologies", "cost", kRuleTechnologyCost, 1, 1'000'000},
    {"technologies", "cost_step", kRuleTechnologyCostStep, 0, 1'000'000},
    {"technologies", "most", kRuleMaxTechnologies, 0, 100},
    {"technologies", "unit_strength", kRuleTechnologyStrength, 0, 100},
    {"civics", "cost", kRuleCivicCost, 1, 1'000'000},
    {"civics", "cost_step", kRuleCivicCostStep, 0, 1'000'000},
    {"civics", "most", kRuleMaxCivics, 0, 100},
    {"civics", "city_strength", kRuleCivicStrength, 0, 100},
    {"cities", "health", kRuleCityHealth, 1, 10'000},
    {"cities", "repair", kRuleCityRepair, 0, 10'000},
    {"cities", "strength", kRuleCityStrength, 1, 1000},
    {"cities", "strength_per_citizen", kRuleCitizenStrength, 0, 100},
    {"cities", "captured_health", kRuleCapturedHealth, 1, 10'000},
    {"cities", "max_population", kRuleMaxPopulation, 1, kMaxCitizens},
    {"cities", "food_per_citizen", kRuleFoodPerCitizen, 0, 100},
    {"cities", "production_per_citizen", kRuleProductionPerCitizen, 0, 100},
    {"cities", "growth_base", kRuleGrowthBase, 1, 10'000},
    {"cities", "growth_step", kRuleGrowthStep, 0, 10'000},
    {"movement", "sight", kRuleSight, 0, 1000},
    {"movement", "guard_radius", kRuleGuardRadius, 0, 1000},
    {"combat", "base_damage", kRuleBaseDamage, 1, 1000},
    {"combat", "scale", kRuleCurveScale, 10, 1000},
    {"combat", "spread_percent", kRuleSpread, 0, 100},
    {"combat", "health", kRuleUnitHealth, 1, 10'000},
    {"combat", "fortify", kRuleFortify, 0, 100},
    {"combat", "fortify_turns", kRuleFortifyTurns, 0, 100},
    {"combat", "flank", kRuleFlank, 0, 100},
    {"combat", "max_flankers", kRuleMaxFlankers, 0, 100},
    {"combat", "wounds", kRuleWounds, 0, 100},
    {"combat", "home_healing", kRuleHomeHealing, 0, 10'000},
    {"combat", "field_healing", kRuleFieldHealing, 0, 10'000},
    {"score", "city", kRuleCityScore, 0, 1000},
    {"score", "citizen", kRuleCitizenScore, 0, 1000},
    {"score", "building", kRuleBuildingScore, 0, 1000},
    {"score", "technology", kRuleTechnologyScore, 0, 1000},
    {"score", "civic", kRuleCivicScore, 0, 1000},
    {"keywords", "ranged_reach", kRuleRange, 1, 16},
    {"keywords", "poison_turns", kRulePoisonTurns, 0, 100},
    {"keywords", "poison_damage", kRulePoisonDamage, 0, 10'000},
    {"keywords", "life_drain_percent", kRuleDrainPercent, 0, 1000},
    {"keywords", "armored", kRuleArmor, 0, 10'000},
    {"keywords", "siege", kRuleSiege, 0, 1000},
    {"keywords", "regeneration", kRuleRegeneration, 0, 10'000},
    {"keywords", "healer", kRuleHealerHealing, 0, 10'000},
    {"keywords", "stealth_percent", kRuleStealthPercent, 0, 100},
    {"keywords", "charge", kRuleCharge, 0, 1000},
    {"keywords", "brace", kRuleBrace, 0, 1000},
};
// The curve is given by name.
static_assert(std::size(kNumbers) + 1 == kRuleCount);

void read_numbers(const Json& json, Rules& rules) {
  std::map<std::string, Names> sections = {{"combat", {"curve"}}};
  for (const Number& number : kNumbers) {
    sections[std::string(number.section)].emplace_back(number.key);
  }
  Names keys = {"units", "buildings", "build_order",   "terrain",
                "lairs", "factions",  "starting_units"};
  for (const auto& section : sections) keys.push_back(section.first);
  json.expect_keys(keys);
  for (const auto& section : sections) json[section.first].expect_keys(section.second);

  for (const Number& number : kNumbers) {
    rules.numbers[number.rule] = json[number.section][number.key].number(number.least, number.most);
  }
  rules.numbers[kRuleCurve] = json["combat"]["curve"].index_in({"exponential", "ratio"}, "curve");
}

template <class Read>
auto read_named(const Json& json, const Names& keys, Read read) {
  Named<decltype(read(json))> named{json.keys(kMaxKinds), {}};
  for (const std::string& name : named.names) {
    json[name].expect_keys(keys);
    named.kinds.push_back(read(json[name]));
  }
  return named;
}

std::vector<u32> read_indices(const Json& json, std::size_t most, const Names& names,
                              std::string_view kind) {
  std::vector<u32> indices;
  for (const Json& item : json.items(most)) indices.push_back(item.index_in(names, kind));
  return indices;
}

UnitType read_unit(const Json& json) {
  UnitType type{.attack = json["attack"].number(0, 1000),
                .defense = json["defense"].number(0, 1000),
                .moves = json["moves"].number(0, 16),
                .cost = json["cost"].number(1, kMostCost),
                .upkeep = json["upkeep"].number(0, 1000, 0),
                .technologies = json["technologies"].number(0, 100, 0),
                .keywords = 0};
  for (const u32 bit : read_indices(json["keywords"], kMaxKinds, keyword_names(), "keyword")) {
    type.keywords |= 1u << bit;
  }
  return type;
}

Yields read_yields(const Json& json) {
  return {json["food"].number(0, 1000, 0), json["production"].number(0, 1000, 0),
          json["gold"].number(0, 1000, 0)};
}

Building read_building(const Json& json) {
  return {.yields = read_yields(json),
          .science = json["science"].number(0, 1000, 0),
          .culture = json["culture"].number(0, 1000, 0),
          .defense = json["defense"].number(0, 1000, 0),
          .upkeep = json["upkeep"].number(0, 1000, 0),
          .cost = json["cost"].number(1, kMostCost)};
}

// One that is listed twice is built twice.
Named<Building> in_build_order(const Json& order, const Named<Building>& buildings) {
  if (!order.is_present()) order.fail("this is missing; it must list the buildings in order");
  Named<Building> ordered;
  for (const u32 index : read_indices(order, kMaxKinds, buildings.names, "building")) {
    ordered.names.push_back(buildings.names[index]);
    ordered.kinds.push_back(buildings[index]);
  }
  return ordered;
}

Terrain read_terrain(const Json& json) {
  Terrain terrain{.symbol = json["symbol"].text(),
                  .cost = json["move_cost"].number(0, 16),
                  .defense = json["defense"].number(0, 255, 0),
                  .yields = read_yields(json),
                  .color = json["color"].is_present() ? json["color"].text() : "#b5b5a8"};
  if (terrain.symbol.size() != 1 || terrain.symbol[0] <= ' ' || terrain.symbol[0] > '~') {
    json["symbol"].fail("this must be one visible ASCII character");
  }
  const std::string& color = terrain.color;
  if (color.size() != 7 || color[0] != '#' ||
      !std::all_of(color.begin() + 1, color.end(), [](u8 digit) { return std::isxdigit(digit); })) {
    json["color"].fail("this must be a colour such as \"#8fb36a\"");
  }
  return terrain;
}

LairTier read_tier(const Json& json) {
  return {json["strength"].number(1, 1000), json["chance_per_thousand"].number(0, 1000),
          json["range"].number(0, 16)};
}

Faction read_faction(const Json& json, const Names& units) {
  Faction faction{
      .weights = {},
      .army = read_indices(json["army"], kMaxKinds, units, "unit type"),
      .opening = read_indices(json["opening"], kLongestOpening, stance_names(), "stance")};
  faction.weights[kStanceExpand] = json["expansion"].number(0, 10);
  faction.weights[kStanceDevelop] = json["wealth"].number(0, 10);
  faction.weights[kStanceArm] = json["production"].number(0, 10);
  faction.weights[kStanceAttack] = json["aggression"].number(0, 10);
  if (faction.army.empty()) json["army"].fail("this must list at least one unit type");
  return faction;
}

}  // namespace

const Names& keyword_names() {
  static const Names names = {"ranged",       "first_strike", "poison",     "flying",
                              "trample",      "life_drain",   "armored",    "siege",
                              "regeneration", "healer",       "stealth",    "charge",
                              "brace",        "berserk",      "pathfinder", "founder"};
  return names;
}

const Names& stance_names() {
  static const Names names(kStanceNames.begin(), kStanceNames.end());
  return names;
}

Rules read_rules(const Json& json) {
  Rules rules{};
  read_numbers(json, rules);
  rules.units = read_named(
      json["units"], {"attack", "defense", "moves", "cost", "upkeep", "technologies", "keywords"},
      read_unit);
  rules.buildings =
      read_named(json["buildings"],
                 {"cost", "upkeep", "food", "production", "gold", "science", "culture", "defense"},
                 read_building);
  rules.buildings = in_build_order(json["build_order"], rules.buildings);
  rules.terrain = read_named(
      json["terrain"], {"symbol", "move_cost", "defense", "food", "production", "gold", "color"},
      read_terrain);
  rules.lairs = read_named(json["lairs"], {"strength", "chance_per_thousand", "range"}, read_tier);
  rules.factions = read_named(
      json["factions"], {"aggression", "expansion", "production", "wealth", "army", "opening"},
      [&](const Json& faction) { return read_faction(faction, rules.units.names); });
  rules.starting_units =
      read_indices(json["starting_units"], rules[kRuleMaxUnits], rules.units.names, "unit type");

  std::string symbols;
  for (u32 i = 0; i < rules.terrain.kinds.size(); ++i) {
    if (const std::size_t twin = symbols.find(rules.terrain[i].symbol); twin != symbols.npos) {
      json["terrain"][rules.terrain.names[i]]["symbol"].fail(
          fmt::format("'{}' has this symbol too", rules.terrain.names[twin]));
    }
    symbols += rules.terrain[i].symbol;
  }
  return rules;
}

}  // namespace lockstep::four_x
