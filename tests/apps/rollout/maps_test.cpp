// Maps that change from game to game, their intervals, and the map as planes.
#include "apps/rollout/four_x/geometry.h"
#include "apps/rollout/four_x/kernels/layout.h"
#include "apps/rollout/scenarios.h"

namespace lockstep::testing {
namespace {

Scenario brawl_on_fresh_maps(i64 games_per_map) {
  return brawl(example_rules(), {{"map.games_per_map", games_per_map}});
}

TEST(RolloutMaps, EachGroupOfGamesPlaysTheMapOfItsOwnSeed) {
  const Scenario scenario = brawl_on_fresh_maps(3);
  constexpr u64 kFirstGame = 4;
  Futures futures = scenario.start(test_device(), test_seed(), kFirstGame, 7);
  advance_n_futures(futures, 12);
  futures = scenario.resume(test_device(), futures.states());
  advance_n_futures(futures, 13);
  const std::vector<u32> states = futures.states();
  std::map<u32, u64> first_games;  // By the seed of their map.
  for (u64 i = 0; i < futures.size(); ++i) {
    const std::span<const u32> state = state_of(states, scenario, i);
    const u32 seed = state[kernels::kMapSeedWord];
    EXPECT_EQ(first_games.emplace(seed, kFirstGame + i).first->second / 3, (kFirstGame + i) / 3);

    const Scenario fixed = brawl(example_rules(), {{"map.seed", seed}});
    const reference::World world(four_x::Access::setup(scenario), four_x::Access::setup(fixed).map);
    reference::FourX game(world, test_seed(), kFirstGame + i);
    for (int turn = 0; turn < 25; ++turn) game.play_turn();
    EXPECT_TRUE(same_elements(without_map_place(state), game.words())) << "game " << i;
    const std::string saved = scenario.save_state(state);
    EXPECT_TRUE(same_elements(without_map_place(scenario.parse_state(saved)), game.words()));
    EXPECT_NO_THROW(fixed.parse_state(saved));
    EXPECT_TRUE(
        throws(Error::Kind::InvalidArgument, "another map", [&] { brawl().parse_state(saved); }));
  }
  EXPECT_EQ(first_games.size(), 3u);
}

// With games that are as alike as a map makes them, about 95% of the intervals must hold the rate.
TEST(RolloutMaps, IntervalsCoverTheTrueRateWhereWilsonsDoNot) {
  constexpr int kTrials = 2000;
  constexpr u64 kGamesPerMap = 40;
  std::mt19937_64 random(test_seed());
  for (const u64 maps : {4, 30}) {
    int covered = 0;
    int covered_by_wilson = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      four_x::MapSums sums{maps, maps * kGamesPerMap * kGamesPerMap};
      u64 wins = 0;
      for (u64 map = 0; map < maps; ++map) {
        const u64 percent = random() % 61;
        u64 won = 0;
        for (u64 game = 0; game < kGamesPerMap; ++game) won += random() % 100 < percent;
        wins += won;
        sums.wins_squared += won * won;
        sums.wins_times_games += won * kGamesPerMap;
      }
      const auto covers = [](Interval interval) {
        return interval.low < 0.3 && interval.high > 0.3;
      };
      covered += covers(four_x::interval_over_maps(wins, maps * kGamesPerMap, sums));
      covered_by_wilson += covers(wilson_interval(wins, maps * kGamesPerMap));
    }
    EXPECT_NEAR(covered, 0.95 * kTrials, 0.03 * kTrials) << maps << " maps";
    EXPECT_LT(covered_by_wilson, 0.65 * kTrials);
  }
}

std::vector<u32> plain_planes(const reference::World& world, const reference::FourX& game,
                              int seat) {
  const four_x::Map& map = world.setup.map;
  std::vector<u32> planes(four_x::kPlaneNames.size() * map.terrain.size());
  const auto at = [&](const std::string& name, reference::Hex hex) -> u32& {
    const auto plane = std::ranges::find(four_x::kPlaneNames, name) - four_x::kPlaneNames.begin();
    return planes.at((plane * map.height + hex.r) * map.width + hex.column());
  };
  const auto tenths = [&](int health, u32 rule) {
    return (10 * health + world.rule(rule) - 1) / world.rule(rule);
  };
  four_x::for_each_place(map, [&](four_x::Place place) {
    const reference::Hex hex = reference::Hex::at(place);
    at("move_cost", hex) = world.tile(hex).terrain->cost;
    at("defense", hex) = world.tile(hex).terrain->defense;
    at("lairs", hex) = world.tile(hex).lairs.size();
  });
  for (std::size_t site = 0; site < game.cities.size(); ++site) {
    const reference::Hex hex = world.sites[site].hex;
    const std::optional<reference::City>& city = game.cities[site];
    at("capital", hex) = site < game.players.size();
    at("free_site", hex) = !city;
    if (!city) continue;
    at(city->seat == seat ? "own_city" : "enemy_city", hex) = city->population;
    at("city_health", hex) = tenths(city->health, kernels::kRuleCityHealth);
  }
  for (const reference::Player& player : game.players) {
    for (const reference::Unit& unit : player.units) {
      const std::string side = unit.seat == seat ? "own_" : "enemy_";
      const bool founds = world.keywords[unit.type].contains(reference::Keyword::Founder);
      ++at(side + (founds ? "founders" : "soldiers"), unit.hex);
      at(side + "health", unit.hex) += tenths(unit.health, kernels::kRuleUnitHealth);
    }
  }
  return planes;
}

TEST(RolloutMaps, PlanesMatchTheReference) {
  const Scenario scenario = brawl();
  const reference::World world(four_x::Access::setup(scenario));
  Futures played = scenario.start(Device::open("cpu"), test_seed(), 0, 5);
  advance_n_futures(played, 14);
  std::vector<u32> expected;
  for (u64 number = 0; number < played.size(); ++number) {
    reference::FourX game(world, test_seed(), number);
    for (int turn = 0; turn < 14; ++turn) game.play_turn();
    for (int seat = 0; seat < 4; ++seat) {
      const std::vector<u32> planes = plain_planes(world, game, seat);
      expected.insert(expected.end(), planes.begin(), planes.end());
    }
  }
  Buffer<u8> planes(test_device(), expected.size());
  scenario.resume(test_device(), played.states()).observe(planes);
  EXPECT_TRUE(same_elements(planes.read(), expected));

  // These end within a word.
  expected.resize(scenario.game().shape().observation_size);
  Buffer<u8> of_one_seat(test_device(), expected.size());
  scenario.resume(test_device(), played.clone(std::vector<u32>{0}).states())
      .observe(of_one_seat, 0);
  EXPECT_TRUE(same_elements(of_one_seat.read(), expected));
}

}  // namespace
}  // namespace lockstep::testing
