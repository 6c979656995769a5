// The 4X game as docs/rollout-rules.md tells it, in ordinary C++: what all its games share.
#pragma once

#include <set>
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

int distance(Hex a, Hex b);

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
using Keywords = std::set<Keyword>;

Keywords keywords_in(u32 mask);

struct Tile {
  const four_x::Terrain* terrain = nullptr;
  std::size_t province = 0;
  std::vector<const four_x::LairTier*> lairs;
};

struct Site {
  Hex hex;
  four_x::Yields yields;
};

struct Soldier {
  int strength;
  int health;
  const Keywords& keywords;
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
  explicit World(const four_x::Setup& scenario);

  int rule(u32 number) const { return static_cast<int>(setup.rules[number]); }
  bool is_on_map(Hex hex) const;
  const Tile& tile(Hex hex) const { return tiles_[hex.r][hex.column()]; }
  int food_to_grow(int population) const;

  CombatResult resolve(const Attack& attack, u64 draw) const;
  // The unit's health afterwards.
  int meet_lairs(Hex hex, Soldier unit, SplitMix64& random) const;

  const four_x::Setup& setup;
  std::vector<Site> sites;
  std::vector<Keywords> keywords;  // Of each unit type.

 private:
  int tenths(const Soldier& soldier, int bonus, bool feels_wounds) const;
  int blow(int own, int other, const Keywords& target, u32 bits) const;

  std::vector<std::vector<Tile>> tiles_;
};

}  // namespace lockstep::reference
