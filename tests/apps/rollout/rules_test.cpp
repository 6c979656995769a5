// The rules one at a time, with the values that they must give.
#include "apps/rollout/four_x/kernels/layout.h"
#include "apps/rollout/kernels/splitmix.h"
#include "apps/rollout/scenarios.h"

namespace lockstep::testing {
namespace {

using Blows = std::pair<u32, u32>;

CombatResult resolved(const Combat& combat, const Scenario& scenario) {
  return combat_resolve(test_device(), scenario, {&combat, 1})[0];
}

Blows blows(const Combat& combat) {
  static const Scenario scenario = brawl();
  const CombatResult result = resolved(combat, scenario);
  return {result.to_defender, result.to_attacker};
}

Fighter with(const char* keyword, u32 health = 100) { return {20, health, keyword_bit(keyword)}; }
constexpr Fighter kPlain{20};

TEST(RolloutRules, SplitMixGivesItsKnownDrawsAndJumps) {
  reference::SplitMix64 random(0);
  u64 index = 0;
  for (const u64 known : {0xE220A8397B1DCDAFul, 0x6E789E6AA1B965F4ul, 0x06C45D188009454Ful}) {
    EXPECT_EQ(random.next(), known);
    EXPECT_EQ(kernels::draw_at(0, index++), known);
  }
}

TEST(RolloutRules, TheCurvesGiveTheirKnownDamage) {
  const std::pair<u32, Blows> known[] = {
      {0, {30, 30}}, {1, {31, 29}}, {3, {34, 27}}, {10, {45, 20}}, {17, {59, 15}}};
  for (const auto& [difference, damage] : known)
    EXPECT_EQ(blows({{20 + difference}, kPlain}), damage);
  EXPECT_EQ(blows({.attacker = kPlain, .defender = kPlain, .draw = 0xFFFFFFFF}), Blows(24, 36));

  const Scenario ratio =
      brawl(replaced(example_rules(), "exponential", "ratio"), {{"combat.base_damage", 1000}});
  EXPECT_EQ(resolved({{9}, {6}}, ratio), (CombatResult{1301, 769}));
}

TEST(RolloutRules, ModifiersShiftStrength) {
  const auto against = [](u32 strength) { return blows({kPlain, {strength}}); };
  EXPECT_EQ(blows({.attacker = kPlain, .defender = kPlain, .terrain_defense = 3}), against(23));
  EXPECT_EQ(blows({.attacker = kPlain, .defender = kPlain, .fortified_turns = 1}), against(22));
  EXPECT_EQ(blows({.attacker = kPlain, .defender = kPlain, .fortified_turns = 9}), against(24));
  EXPECT_EQ(blows({.attacker = kPlain, .defender = kPlain, .flankers = 9}), against(14));
  EXPECT_EQ(blows({kPlain, {20, 50}}), against(15));
}

TEST(RolloutRules, KeywordsChangeTheBlows) {
  EXPECT_EQ(blows({with("ranged"), kPlain}), Blows(30, 0));
  EXPECT_EQ(blows({kPlain, with("founder")}), Blows(30, 0));
  EXPECT_EQ(blows({with("first_strike"), kPlain}), Blows(30, 21));
  EXPECT_EQ(blows({kPlain, with("first_strike")}), Blows(21, 30));
  EXPECT_EQ(blows({with("armored"), kPlain}), Blows(30, 25));
  EXPECT_EQ(blows({with("berserk", 10), kPlain}), Blows(30, 30));
  EXPECT_EQ(blows({.attacker = kPlain, .defender = with("flying"), .terrain_defense = 3}),
            Blows(30, 30));
  EXPECT_EQ(blows({with("charge"), kPlain}), Blows(30, 30));
  EXPECT_EQ(blows({.attacker = with("charge"), .defender = kPlain, .attacker_moved = true}),
            blows({{26}, kPlain}));
  EXPECT_EQ(blows({.attacker = with("charge"), .defender = with("brace"), .attacker_moved = true}),
            blows({kPlain, {28}}));
  EXPECT_EQ(blows({with("siege"), kPlain}), Blows(30, 30));
  EXPECT_EQ(blows({.attacker = with("siege"), .defender = {20, 5}, .against_city = true}),
            blows({{35}, kPlain}));
  EXPECT_EQ(resolved({with("life_drain"), kPlain}, brawl()).drained, 15u);
  EXPECT_EQ(resolved({with("trample"), with("berserk", 12)}, brawl()).trampled, 18u);
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "did you mean 'trample'",
                     [] { keyword_bit("trampel"); }));
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "health must be from 1 to 100", [] {
    blows({{20, 101}, kPlain});
  }));
}

TEST(RolloutRules, CombatOverArraysMatchesTheReference) {
  for (const char* curve : {"exponential", "ratio"}) {
    const Scenario scenario = brawl(replaced(example_rules(), "exponential", curve));
    const reference::World world(four_x::Access::setup(scenario));
    std::mt19937_64 random(test_seed());
    const auto below = [&](u32 bound) { return static_cast<u32>(random() % bound); };
    const auto fighter = [&] {
      return Fighter{below(below(9) == 0 ? 300 : 30), 1 + below(60),
                     below(1 << 16) & static_cast<u32>(random())};
    };
    std::vector<Combat> combats;
    std::vector<CombatResult> expected;
    for (int i = 0; i < 3000; ++i) {
      const Combat c =
          combats.emplace_back(Combat{fighter(), fighter(), below(5), below(4), below(5),
                                      below(2) == 0, below(5) == 0, random()});
      const auto attacking = reference::Keywords{c.attacker.keywords};
      const auto defending = reference::Keywords{c.defender.keywords};
      expected.push_back(
          world.resolve({{int(c.attacker.strength), int(c.attacker.health), attacking},
                         {int(c.defender.strength), int(c.defender.health), defending},
                         int(c.terrain_defense),
                         int(c.fortified_turns),
                         int(c.flankers),
                         c.attacker_moved,
                         c.against_city},
                        c.draw));
    }
    EXPECT_TRUE(same_elements(combat_resolve(test_device(), scenario, combats), expected));
  }
}

TEST(RolloutRules, FaunaKillsTheSameUnitsAsSequentialDraws) {
  const Scenario scenario = brawl(example_rules(), {{"map.lairs.nest", 30}});
  const reference::World world(four_x::Access::setup(scenario));
  for (const u64 seed : {0, 1, 42}) {
    std::vector<Wanderer> units;
    std::vector<u32> health;
    std::vector<u8> killed;
    reference::SplitMix64 random(seed);
    for (u32 i = 0; i < 2000; ++i) {
      const Wanderer unit =
          units.emplace_back(Wanderer{i % 19, i % 15, {i % 23, 1 + i % 100, i * 40503 % 65536}});
      const auto keywords = reference::Keywords{unit.fighter.keywords};
      health.push_back(world.meet_lairs(
          reference::Hex::at({unit.column, unit.row}),
          {int(unit.fighter.strength), int(unit.fighter.health), keywords}, random));
      killed.push_back(health.back() == 0);
    }
    const Encounters result = fauna_encounter(test_device(), scenario, units, seed);
    EXPECT_TRUE(same_elements(result.killed, killed));
    EXPECT_TRUE(same_elements(result.health, health));
    EXPECT_EQ(result.random, random.state());
    EXPECT_GT(std::ranges::count(killed, 1), 50);
  }
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "column must be from 0 to 18", [&] {
    return fauna_encounter(test_device(), scenario, {{Wanderer{19, 0}}}, 0);
  }));
}

// A strip between two capitals. Seat 0 attacks with a unit of type "tested", which has one keyword.
std::string after_turns(u32 turns, const std::string& keyword, const std::string& row,
                        const std::string& units, const std::string& lairs = "") {
  const std::string tested = fmt::format(
      R"("units": {{"tested": {{"attack": 13, "defense": 13, "moves": 2, "cost": 9, "keywords": [{}]}},
         "post": {{"attack": 0, "defense": 13, "moves": 0, "cost": 9, "keywords": ["founder"]}},)",
      keyword.empty() ? "" : fmt::format("\"{}\"", keyword));
  const Scenario scenario = scenario_with(replaced(example_rules(), "\"units\": {", tested),
                                          fmt::format(R"("players": ["crown", "horde"],
                     "map": {{"rows": ["{}"], "starts": [[0, 0], [11, 0]], "lairs": [{}]}})",
                                                      row, lairs),
                                          {{"combat.spread_percent", 0},
                                           {"keywords.stealth_percent", 0},
                                           {"lairs.den.chance_per_thousand", 1000}});
  Futures game(test_device(), scenario.game(),
               scenario.parse_state(fmt::format(
                   R"({{"format": "lockstep-rollout-state", "version": 1, "turn": 1, "units": [{}],
          "players": [{{"name": "crown", "stance": "attack"}}, {{"name": "horde", "stance": "develop"}}],
          "cities": [{{"seat": 0, "at": [0, 0]}}, {{"seat": 1, "at": [11, 0]}}]}})",
                   units)));
  advance_n_futures(game, turns);
  return scenario.save_state(game.states());
}

// The state has `without` if the tested unit lacks the keyword, and `with_it` if it has it.
void expect_effect(const char* keyword, const std::string& row, const std::string& units,
                   const std::string& without, const std::string& with_it,
                   const std::string& lairs = "") {
  const std::string plain = after_turns(1, "", row, units, lairs);
  const std::string marked = after_turns(1, keyword, row, units, lairs);
  EXPECT_TRUE(plain.find(without) != plain.npos && plain.find(with_it) == plain.npos)
      << keyword << plain;
  EXPECT_TRUE(marked.find(with_it) != marked.npos) << keyword << marked;
}

TEST(RolloutRules, KeywordsChangeTheTurn) {
  const std::string open = "............";
  const std::string tested = R"({"seat": 0, "type": "tested", "at": [2, 0], "health": 50})";
  const auto post_at = [&](int column) {
    return fmt::format(R"({}, {{"seat": 1, "type": "post", "at": [{}, 0]}})", tested, column);
  };
  expect_effect("flying", "...~........", tested, R"("at": [0, 0], "came)",
                R"("at": [4, 0], "came)");
  expect_effect("pathfinder", "...ff.......", tested, R"("at": [3, 0], "came)",
                R"("at": [4, 0], "came)");
  expect_effect("ranged", open, post_at(4), R"("at": [3, 0], "came)", R"("at": [2, 0], "came)");
  expect_effect("regeneration", open, tested, R"("health": 50)", R"("health": 60)");
  expect_effect("healer", open,
                tested + R"(, {"seat": 0, "type": "warrior", "at": [1, 0], "health": 20})",
                R"("health": 20,)", R"("health": 30,)");
  // A blow of 23, and then either rest or poison.
  expect_effect("poison", open, post_at(3), R"("health": 82, "poison": 0)",
                R"("health": 69, "poison": 2)");
  expect_effect("life_drain", open, post_at(3), R"("health": 50)", R"("health": 61)");
  expect_effect("stealth", open, tested, R"("health": 18)", R"("health": 50)",
                R"({"tier": "den", "at": [4, 0]})");
  expect_effect(
      "trample", open,
      R"({"seat": 0, "type": "tested", "at": [7, 0]}, {"seat": 1, "type": "post", "at": [8, 0], "health": 10})",
      R"("health": 200)", R"("health": 170)");
}

TEST(RolloutRules, CitiesGrowByTheFormula) {
  const Scenario scenario = brawl();
  const reference::World world(four_x::Access::setup(scenario));
  std::vector<int> needed;
  for (int size = 1; size <= 5; ++size) needed.push_back(world.food_to_grow(size));
  EXPECT_EQ(needed, (std::vector{15, 24, 33, 44, 55}));
  // Two grass tiles feed one citizen and leave 2 a turn.
  EXPECT_NE(after_turns(7, "", "............", "").find(R"("population": 1, "food": 14)"),
            std::string::npos);
  EXPECT_NE(after_turns(8, "", "............", "").find(R"("population": 2, "food": 0)"),
            std::string::npos);
}

}  // namespace
}  // namespace lockstep::testing
