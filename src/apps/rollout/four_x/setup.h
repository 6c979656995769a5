// A scenario as it was read: checked, with names turned into indices, but not yet flat.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "apps/rollout/four_x/json.h"
#include "apps/rollout/four_x/kernels/rule_words.h"

namespace lockstep::four_x {

inline constexpr u32 kMaxMapSide = 256;
inline constexpr u32 kMaxSites = 1024;
inline constexpr u32 kMaxLairs = 4096;

struct UnitType {
  u32 attack, defense, moves, cost, upkeep, technologies, keywords;
};

struct Yields {
  u32 food, production, gold;
};

struct Building {
  Yields yields;
  u32 science, culture, defense, upkeep, cost;
};

struct Terrain {
  std::string symbol;
  u32 cost;  // Zero if only fliers may enter.
  u32 defense;
  Yields yields;
  std::string color;
};

struct LairTier {
  u32 strength, chance, range;
};

struct Faction {
  std::array<u32, kernels::kStanceCount> weights;
  std::vector<u32> army;
  std::vector<u32> opening;
};

template <class Kind>
struct Named {
  Names names;
  std::vector<Kind> kinds;

  const Kind& operator[](u32 index) const { return kinds[index]; }
};

struct Rules {
  std::array<u32, kernels::kRuleCount> numbers;
  Named<UnitType> units;
  Named<Building> buildings;
  Named<Terrain> terrain;
  Named<LairTier> lairs;
  Named<Faction> factions;
  std::vector<u32> starting_units;

  u32 operator[](u32 rule) const { return numbers[rule]; }
};

// Odd rows are shifted half a hex to the right.
struct Place {
  u32 column, row;

  bool operator==(const Place&) const = default;
};

struct Lair {
  Place place;
  u32 tier;
};

struct Map {
  u32 width, height;
  std::vector<u32> terrain;  // By row.
  std::vector<Place> sites;  // The seats' capitals come first.
  std::vector<Lair> lairs;

  u32& terrain_at(Place place) { return terrain[place.row * width + place.column]; }
  u32 terrain_at(Place place) const { return terrain[place.row * width + place.column]; }
};

struct PlacedUnit {
  u32 seat, type;
  Place place;
};

struct Setup {
  Rules rules;
  Map map;
  Names players;
  std::vector<u32> factions;  // Of the players.
  std::vector<PlacedUnit> units;
  std::string source;
  std::filesystem::path rules_file;
};

struct Access {
  static const Setup& setup(const Scenario& scenario) { return *scenario.setup_; }
};

const Names& keyword_names();
const Names& stance_names();

Rules read_rules(const Json& json);
Map read_map(const Json& json, const Rules& rules, u32 seats);
Place read_place(const Json& json, const Map& map);
// Also fails if such a unit cannot stand there.
Place read_unit_place(const Json& json, const Rules& rules, const Map& map, u32 type);

}  // namespace lockstep::four_x
