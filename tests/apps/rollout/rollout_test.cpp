// Whole games against the reference, and the calls on futures.
#include <numeric>

#include "apps/rollout/four_x/kernels/layout.h"
#include "apps/rollout/play.h"
#include "apps/rollout/scenarios.h"

namespace lockstep::testing {
namespace {

using Kind = Error::Kind;
using Words = std::vector<u32>;
using reference::FourX;

class Mirror {
 public:
  Mirror(const Scenario& scenario, u64 first_game, std::size_t count)
      : futures(scenario.start(test_device(), test_seed(), first_game, count)),
        scenario_(scenario),
        world_(four_x::Access::setup(scenario_)) {
    for (u64 game = 0; game < count; ++game)
      games.emplace_back(world_, test_seed(), first_game + game);
  }

  ::testing::AssertionResult agrees() const {
    const Words states = futures.states();
    for (std::size_t game = 0; game < games.size(); ++game) {
      auto same =
          same_elements(without_map_place(state_of(states, scenario_, game)), games[game].words());
      if (!same) return same << " in game " << game << " at turn " << games[game].turn;
    }
    return ::testing::AssertionSuccess();
  }

  int total(int FourX::*count) const {
    int sum = 0;
    for (const FourX& game : games) sum += game.*count;
    return sum;
  }

  Futures futures;
  std::vector<FourX> games;

 private:
  Scenario scenario_;
  reference::World world_;
};

void expect_every_phase_matches(const Scenario& scenario, std::size_t games) {
  using namespace kernels;
  const std::pair<u32, void (*)(FourX&)> phases[] = {
      {1, [](FourX& game) { game.decide(); }},
      {kEconomyPass + 2, [](FourX& game) { game.economy(); }},
      {kMarchPass + 2, [](FourX& game) { game.movement(); }},
      {kBurialPass + 2, [](FourX& game) { game.fauna(); }},
      {kCasualtiesPass + 2, [](FourX& game) { game.combat(); }},
      {kRecoveryPass + 2, [](FourX& game) { game.recovery(); }},
      {kConquestPass + 2, [](FourX& game) { game.conquest(); }}};
  Mirror mirror(scenario, 0, games);
  ASSERT_TRUE(mirror.agrees());
  for (u32 turn = 0; turn < scenario.game().shape().max_turns; ++turn) {
    u32 first_stage = 0;
    for (const auto& [end_stage, play] : phases) {
      rollout::play(mirror.futures, {1, std::exchange(first_stage, end_stage), end_stage});
      for (FourX& game : mirror.games) {
        if (game.ending == 0) play(game);
      }
      ASSERT_TRUE(mirror.agrees()) << "before stage " << end_stage;
    }
  }
  EXPECT_GT(mirror.total(&FourX::killed_by_lairs), 0);
  EXPECT_GT(mirror.total(&FourX::killed_in_combat), 0);
  EXPECT_GT(mirror.total(&FourX::captures), 0);
}

TEST(Rollout, EveryPhaseMatchesTheReference) {
  expect_every_phase_matches(brawl(), on_cpu() ? 100 : 33);
}

TEST(Rollout, EveryPhaseMatchesUnderTheRatioCurve) {
  expect_every_phase_matches(brawl(replaced(example_rules(), "exponential", "ratio")), 12);
}

void expect_whole_games_match(const Scenario& scenario, u64 first_game, std::size_t count,
                              u32 turns) {
  Mirror mirror(scenario, first_game, count);
  const u64 submits = test_device().stats().submits;
  const Outcomes outcomes = advance_n_futures(mirror.futures, turns);
  EXPECT_EQ(test_device().stats().submits, submits + 1);
  const u32 seats = scenario.game().shape().players;
  for (std::size_t i = 0; i < count; ++i) {
    FourX& game = mirror.games[i];
    for (u32 turn = 0; turn < turns; ++turn) game.play_turn();
    EXPECT_EQ(std::tuple(outcomes.winners[i], outcomes.endings[i], outcomes.turns[i]),
              std::tuple(game.winner, game.ending, u32(game.turn)));
    for (u32 seat = 0; seat < seats; ++seat) {
      EXPECT_EQ(outcomes.scores[i * seats + seat], u32(game.score(int(seat))));
      EXPECT_EQ(outcomes.legal_actions[i * seats + seat], game.legal_actions(int(seat)));
    }
  }
  EXPECT_TRUE(mirror.agrees());
}

TEST(Rollout, TheExamplesMatchTheReferenceInOneSubmit) {
  expect_whole_games_match(Scenario::load(kRolloutExamples / "duel.json"), 7, on_cpu() ? 60 : 8,
                           150);
  expect_whole_games_match(Scenario::load(kRolloutExamples / "four_kingdoms.json"), u64{1} << 40,
                           on_cpu() ? 6 : 2, on_cpu() ? 400 : 60);
}

// Every number is at an end of its range, where an overflow would part the two.
TEST(Rollout, ExtremeRulesMatchTheReference) {
  const std::vector<std::tuple<const char*, i64, i64>> ends = {
      {"game.max_stock", 1, 1'000'000'000},
      {"game.max_founders", 0, 128},
      {"economy.gold_per_citizen", 0, 100},
      {"economy.wealth_percent", 0, 100},
      {"economy.production_percent", 0, 100},
      {"technologies.most", 0, 100},
      {"technologies.unit_strength", 0, 100},
      {"cities.health", 1, 10'000},
      {"cities.growth_base", 1, 10'000},
      {"cities.max_population", 1, 100},
      {"movement.sight", 0, 1000},
      {"combat.base_damage", 1, 1000},
      {"combat.scale", 10, 1000},
      {"combat.spread_percent", 0, 100},
      {"combat.health", 1, 10'000},
      {"combat.wounds", 0, 100},
      {"combat.flank", 0, 100},
      {"keywords.ranged_reach", 1, 16},
      {"keywords.life_drain_percent", 0, 1000},
      {"keywords.armored", 0, 10'000},
      {"units.warrior.moves", 0, 16},
      {"units.warrior.attack", 0, 1000},
      {"units.archer.upkeep", 0, 1000},
      {"terrain.grass.food", 0, 1000},
      {"terrain.hills.defense", 0, 255},
      {"lairs.den.chance_per_thousand", 0, 1000}};
  std::mt19937_64 random(test_seed());
  for (int round = 0; round < (on_cpu() ? 60 : 3); ++round) {
    Overrides overrides = {{"game.turn_limit", 40}};
    for (const auto& [path, least, most] : ends) overrides[path] = random() % 2 == 0 ? least : most;
    const std::string rules =
        replaced(example_rules(), "exponential", round % 2 == 0 ? "ratio" : "exponential");
    expect_whole_games_match(brawl(rules, overrides), round, 4, 40);
    ASSERT_FALSE(HasFailure()) << "round " << round;
  }
}

TEST(Rollout, EightPlayersFillTheLargestArmies) {
  const Scenario scenario = scenario_with(
      example_rules(),
      R"("players": ["crown", "horde", "grove", "night", "crown", "horde", "grove", "night"],
      "map": {"width": 96, "height": 96, "site_spacing": 5, "terrain": {"plains": 1}, "lairs": {"den": 500}})",
      {{"game.max_units", on_cpu() ? 128 : 8},
       {"game.max_founders", 128},
       {"cities.production_per_citizen", 100},
       {"economy.gold_per_citizen", 100}});
  EXPECT_EQ(scenario.players()[4], "crown#2");
  expect_whole_games_match(scenario, 3, 1, on_cpu() ? 120 : 25);
}

// Distances and coordinates are at their largest, where the CPU's 16-bit lanes have no bit to
// spare.
TEST(Rollout, UnitsFindEachOtherAcrossTheLargestMap) {
  const Scenario scenario =
      scenario_with(example_rules(), R"("players": ["crown", "horde", "grove", "night"],
      "map": {"width": 256, "height": 256, "terrain": {"plains": 1},
              "starts": [[0, 0], [255, 255], [255, 0], [0, 255]]})",
                    {{"movement.guard_radius", 1000}, {"units.warrior.moves", 16}});
  expect_whole_games_match(scenario, 0, 2, 12);
}

TEST(Rollout, AGameDependsOnItsNumberAndNotOnItsBatch) {
  const Scenario scenario = brawl();
  Futures many = scenario.start(test_device(), 9, 100, 40);
  Futures alone = scenario.start(test_device(), 9, 135, 1);
  advance_n_futures(many, 20);
  advance_n_futures(alone, 7);
  Futures copies = alone.clone({{0, 0}});
  advance_n_futures(copies, 13);
  EXPECT_TRUE(
      same_elements(state_of(copies.states(), scenario, 1), state_of(many.states(), scenario, 35)));
  EXPECT_FALSE(
      same_elements(state_of(copies.states(), scenario, 1), state_of(many.states(), scenario, 31)));
  EXPECT_EQ(alone.outcomes().turns, Words{7});
}

TEST(Rollout, StepsWithGivenActionsUnderTheMask) {
  Mirror mirror(brawl(), 0, 5);
  std::mt19937_64 random(test_seed());
  Outcomes now = mirror.futures.outcomes();
  for (int decision = 0; decision < 8; ++decision) {
    Words actions;
    for (const u32 legal : now.legal_actions) {
      const u32 action = random() % 5;
      actions.push_back((legal >> action & 1) != 0 ? action : kScripted);
    }
    now = mirror.futures.step(actions, 3);
    for (std::size_t game = 0; game < mirror.games.size(); ++game) {
      mirror.games[game].play_turn({&actions[4 * game], &actions[4 * game] + 4});
      for (int turn = 1; turn < 3; ++turn) mirror.games[game].play_turn();
    }
    ASSERT_TRUE(mirror.agrees());
  }

  Words actions(20, kScripted);
  actions[6] = 4;
  EXPECT_TRUE(throws(Kind::InvalidArgument, "action 4 is not legal for player 2 of future 1",
                     [&] { mirror.futures.step(actions); }));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "1 actions for 5 futures",
                     [&] { mirror.futures.step({{0}}); }));
  EXPECT_TRUE(
      throws(Kind::InvalidArgument, "no future 5", [&] { return mirror.futures.clone({{5}}); }));
  EXPECT_TRUE(mirror.agrees());
}

TEST(Rollout, ASavedStateLoadsWholeAndPlaysOnAlike) {
  const Scenario scenario = brawl();
  Futures played = scenario.start(test_device(), test_seed(), 0, 8);
  for (const u32 turns : {0, 17, 14, 60}) {
    advance_n_futures(played, turns);
    const Words states = played.states();
    Words loaded;
    for (std::size_t game = 0; game < played.size(); ++game) {
      const Words state =
          scenario.parse_state(scenario.save_state(state_of(states, scenario, game)));
      loaded.insert(loaded.end(), state.begin(), state.end());
    }
    ASSERT_TRUE(same_elements(loaded, states));
    Futures resumed(test_device(), scenario.game(), loaded);
    advance_n_futures(resumed, 3);
    advance_n_futures(played, 3);
    EXPECT_TRUE(same_elements(resumed.states(), played.states()));
  }
}

TEST(Rollout, AStateOfVersion1OpensWhole) {
  const std::filesystem::path data = kRolloutExamples / "../../tests/data";
  const Scenario scenario = Scenario::load(data / "rollout-scenario.json");
  EXPECT_EQ(scenario.save_state(scenario.load_state(data / "rollout-state-1.json")),
            text_of(data / "rollout-state-1.json"));
}

TEST(Rollout, ChainsWithOtherStepsInABatch) {
  const Scenario scenario = brawl();
  Futures futures = scenario.start(test_device(), 1, 0, 3);
  Buffer<u32> winners(test_device(), 3);
  Buffer<u32> scores(test_device(), 12);
  Batch batch(test_device());
  advance_n_futures(batch, futures, 10, winners, scores);
  sort(batch, scores);
  batch.run();
  Outcomes outcomes = futures.outcomes();
  std::ranges::sort(outcomes.scores);
  EXPECT_EQ(scores.read(), outcomes.scores);
  EXPECT_EQ(winners.read(), Words(3, kNobody));

  Futures none = scenario.start(test_device(), 1, 0, 0);
  EXPECT_EQ(advance_n_futures(none, 2).winners, Words{});
  const Futures moved = std::move(futures);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_TRUE(throws(Kind::InvalidArgument, "moved from", [&] { return search(futures, 0); }));
}

auto figures(const std::vector<ActionValue>& ranking) {
  std::vector<std::array<u32, 4>> all;
  all.reserve(ranking.size());
  for (const ActionValue& value : ranking)
    all.push_back({value.action, value.rollouts, value.wins, value.draws});
  return all;
}

TEST(Rollout, SearchIsTheSameEverywhereAndBlindToTheGamesOwnDraws) {
  const Scenario scenario = brawl(example_rules(), {{"game.turn_limit", 15}});
  const SearchOptions options{.rollouts = 40, .leaves_per_batch = 16, .seed = 3};
  const Futures reseeded = scenario.start(test_device(), 1, 0, 1).clone({{0, 0}}, {{11, 12}});
  const auto rankings = search(reseeded, 2, options);
  const auto on_cpu =
      search(scenario.start(Device::open("cpu", {.threads = 1}), 1, 0, 1), 2, options);
  EXPECT_EQ(figures(rankings[0]), figures(on_cpu[0]));
  EXPECT_EQ(figures(rankings[1]), figures(on_cpu[0]));
  EXPECT_EQ(std::accumulate(rankings[0].begin(), rankings[0].end(), 0u,
                            [](u32 sum, const ActionValue& value) { return sum + value.rollouts; }),
            40u);
  EXPECT_TRUE(throws(Kind::InvalidArgument, "no player 4", [&] { return search(reseeded, 4); }));
}

}  // namespace
}  // namespace lockstep::testing
