// The 4X game as docs/rollout-rules.md tells it, in ordinary, careful C++: what all its games
// share.
#pragma once

#include <cstdlib>
#include <vector>

#include "apps/rollout/four_x/setup.h"

namespace lockstep::reference {

class SplitMix64 {
 public:
  explicit SplitMix64(u64 seed = 0) : state_(seed) {}

  u64 state() const { return state_; }
  u64 next() {
    u64 z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

 private:
  u64 state_;
};

inline int below(u32 bits, int bound) { return static_cast<int>(u64{bits} * bound >> 32); }

// Axial coordinates.
struct Hex {
  int q = 0;
  int r = 0;

  static Hex at(four_x::Place place) {
    return {static_cast<int>(place.column) - static_cast<int>(place.row / 2),
            static_cast<int>(place.row)};
  }
  int column() const { return q + r / 2; }
  bool operator==(const Hex&) const = default;
};

inline int distance(Hex a, Hex b) {
  return (std::abs(a.q - b.q) + std::abs(a.r - b.r) + std::abs(a.q + a.r - b.q - b.r)) / 2;
}

enum class Keyword {
  Ranged,
  FirstStrike,
  Poison,
  Flying,
  Trample,
  LifeDrain,
  Armored,
  Siege,
  Regeneration,
  Healer,
  Stealth,
  Charge,
  Brace,
  Berserk,
  Pathfinder,
  Founder,
};

struct Keywords {
  u32 mask = 0;

  bool contains(Keyword keyword) const { return (mask >> static_cast<int>(keyword) & 1) != 0; }
};

struct Tile {
  const four_x::Terrain* terrain = nullptr;
  std::size_t province = 0;
  std::vector<const four_x::LairTier*> lairs;
};

struct Site {
  Hex hex;
  four_x::Yields yields;
};

// What the first so many buildings add up to.
struct Built {
  int food = 0, production = 0, gold = 0, science = 0, culture = 0, defense = 0, upkeep = 0;
};

struct Soldier {
  int strength;
  int health;
  Keywords keywords;
};

struct Attack {
  Soldier attacker;
  Soldier defender;
  int terrain_defense = 0;
  int fortified_turns = 0;
  int flankers = 0;
  bool attacker_moved = false;
  bool against_city = false;
};

class World {
 public:
  explicit World(const four_x::Setup& scenario) : World(scenario, scenario.map) {}
  World(const four_x::Setup& scenario, const four_x::Map& map);

  int rule(u32 number) const { return static_cast<int>(setup.rules[number]); }
  bool is_on_map(Hex hex) const {
    return hex.r >= 0 && hex.r < height_ && hex.column() >= 0 && hex.column() < width_;
  }
  const Tile& tile(Hex hex) const { return tiles_[hex.r * width_ + hex.column()]; }
  int food_to_grow(int population) const { return growth_[population]; }

  CombatResult resolve(const Attack& attack, u64 draw) const;
  // The unit's health afterwards.
  int meet_lairs(Hex hex, Soldier unit, SplitMix64& random) const;

  const four_x::Setup& setup;
  u32 map_seed;
  std::vector<Site> sites;
  std::vector<Built> built;        // By their number.
  std::vector<Keywords> keywords;  // Of each unit type.

 private:
  int tenths(const Soldier& soldier, int bonus, bool feels_wounds) const;
  int blow(int own, int other, const Keywords& target, u32 bits) const;

  int width_;
  int height_;
  std::vector<Tile> tiles_;
  std::vector<int> growth_;  // By population.
  std::vector<i64> curve_;   // By the difference in strength, plus 1,000.
};

}  // namespace lockstep::reference
