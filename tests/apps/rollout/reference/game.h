// One game of the reference: players who own units, and sites that may have cities.
#pragma once

#include <optional>

#include "apps/rollout/reference/world.h"

namespace lockstep::reference {

struct Unit {
  int id;  // The lower, the older.
  int seat;
  u32 type;
  Hex hex;
  Hex came_from;
  int health;
  int poison = 0;
  int rest = 0;
  int attackers = 0;  // In this turn's combat.
};

struct City {
  int seat;
  int health;
  int population = 1;
  int food = 0;
  i64 production = 0;
  std::size_t buildings = 0;  // The first so many of the build order.
  int trained = 0;
};

struct Progress {
  i64 stock = 0;
  int level = 0;
};

struct Player {
  int index = 0;  // Among the scenario's players.
  const four_x::Faction* faction = nullptr;
  SplitMix64 random;
  u32 stance = 0;
  i64 gold = 0;
  Progress science;
  Progress culture;
  std::vector<Unit> units;
};

class FourX {
 public:
  FourX(const World& world, u64 seed, u64 game);

  // `actions` may be empty, or have one for each seat.
  void decide(const std::vector<u32>& actions = {});
  void economy();
  void movement();
  void fauna();
  void combat();
  void recovery();
  void conquest();
  void play_turn(const std::vector<u32>& actions = {});

  u32 legal_actions(int seat) const;
  int score(int seat) const;
  // As the library lays a state out, but with zero for where its map lies.
  std::vector<u32> words() const;

  int turn = 0;
  u32 ending = 0;
  u32 winner = kNobody;
  int killed_by_lairs = 0;
  int killed_in_combat = 0;
  int captures = 0;
  std::vector<Player> players;
  std::vector<std::optional<City>> cities;

 private:
  struct Income {
    i64 gold = 0, costs = 0, science = 0, culture = 0;
  };
  struct Order {
    Unit* attacker;
    Unit* defender;
    City* city;
    u64 draw;
    CombatResult result = {};
  };

  int rule(u32 number) const { return world_.rule(number); }
  const four_x::UnitType& type_of(const Unit& unit) const {
    return world_.setup.rules.units[unit.type];
  }
  bool is(const Unit& unit, Keyword keyword) const {
    return world_.keywords[unit.type].contains(keyword);
  }
  int reach(const Unit& unit) const {
    return is(unit, Keyword::Ranged) ? rule(kernels::kRuleRange) : 1;
  }
  Soldier soldier(const Unit& unit, u32 strength) const;
  int city_count(int seat) const;
  int founder_count(int seat) const;
  bool has_free_site() const;
  bool may_have(int seat, bool founder) const;
  std::optional<u32> unit_to_train(const City& city) const;
  Unit* nearest_enemy(const Unit& unit);
  template <class Wanted>
  std::optional<Hex> nearest_site(Hex from, Wanted wanted) const;
  std::pair<Hex, int> goal_of(const Unit& unit);
  std::optional<Hex> step(const Unit& unit, Hex goal) const;
  void march(Unit& unit, Hex goal, int within) const;
  City* besieged_by(const Unit& unit);
  void add_unit(int seat, u32 type, Hex hex);
  int remove_dead();
  void judge();

  const World& world_;
  int next_id_ = 0;

  // Kept from turn to turn, so that a turn allocates nothing.
  std::vector<Income> incomes_;
  std::vector<std::pair<std::size_t, u32>> finished_units_;  // A site and a type.
  std::vector<std::pair<Hex, int>> goals_;
  std::vector<Order> orders_;
  std::vector<Unit*> claimants_;
};

}  // namespace lockstep::reference
