// A scenario as it was read: checked, with names turned into indices, but not yet flat.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "apps/rollout/four_x/json.h"
#include "apps/rollout/four_x/kernels/rule_words.h"

namespace lockstep::four_x {

inline constexpr u32 kMaxMapSide = 256;
inline constexpr u32 kMaxSites = 1024;
inline constexpr u32 kMaxLairs = 4096;
// So that a sum of squares over the maps fits in 64 bits.
inline constexpr u32 kMostGamesPerMap = 65'535;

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
  u32 seed;
  u32 width, height;
  std::vector<u32> terrain;  // By row.
  std::vector<Place> sites;  // The seats' capitals come first.
  std::vector<Lair> lairs;

  u32& terrain_at(Place place) { return terrain[place.row * width + place.column]; }
  u32 terrain_at(Place place) const { return terrain[place.row * width + place.column]; }
};

// How a map follows from its seed.
struct MapRecipe {
  Map given;                     // Only the rows, the sites and the lairs that the scenario lists.
  std::vector<u32> weights;      // Of each terrain. Empty if the rows are given.
  u32 clearing = 0;              // The terrain around the given sites, unless the rows are given.
  std::vector<Place> cleared;    // Tiles that get that terrain if they are impassable.
  u32 site_spacing = 0;          // Zero for no lattice.
  std::vector<u32> lair_counts;  // By tier, besides those that are listed.
  u32 most_sites = 0;            // With any seed.
  u32 games_per_map = 0;         // Zero if all games have the scenario's own map.
};

struct PlacedUnit {
  u32 seat, type;
  Place place;
};

// A generated map, and its words among the constants.
struct MadeMap {
  Map map;
  std::vector<u32> words;
};

// The maps of the latest `Scenario::resume`, by seed. An environment that replaces a few games
// resumes the others on the same maps.
struct RecentMaps {
  std::mutex mutex;
  std::map<u32, std::shared_ptr<const MadeMap>> maps;
};

struct Setup {
  Rules rules;
  Map map;
  MapRecipe recipe;
  Names players;
  std::vector<u32> factions;  // Of the players.
  std::vector<PlacedUnit> units;
  std::string source;
  std::filesystem::path rules_file;
  std::unique_ptr<RecentMaps> recent = std::make_unique<RecentMaps>();
};

struct Access {
  static const Setup& setup(const Scenario& scenario) { return *scenario.setup_; }
};

const Names& keyword_names();
const Names& stance_names();

Rules read_rules(const Json& json);
Map read_map(const Json& json, const Rules& rules, u32 seats, MapRecipe& recipe);
Place read_place(const Json& json, const Map& map);
// Also fails if such a unit cannot stand there.
Place read_unit_place(const Json& json, const Rules& rules, const Map& map, u32 type);

}  // namespace lockstep::four_x
