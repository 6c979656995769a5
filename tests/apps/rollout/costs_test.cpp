// What the games cost a GPU, by the simulator's counters.
#include "apps/rollout/play.h"
#include "apps/rollout/scenarios.h"

namespace lockstep::testing {
namespace {

simulator::Traffic traffic_of(const Futures& start, u32 turns, runtime::Variant variant,
                              bool counts_sectors = false) {
  const Device device = open_simulator({.seed = test_seed()});
  const ForcedVariants forced(device, {variant});
  Futures futures(device, start.game(), start.states());
  simulator::traffic() = {.count_sectors = counts_sectors};
  advance_n_futures(futures, turns);
  return std::exchange(simulator::traffic(), {});
}

double bytes_of(const simulator::Traffic& traffic) {
  return static_cast<double>(traffic.bytes_read + traffic.bytes_written);
}

// It is 1 for perfect coalescing, and 8 if each lane's word lies in a sector of its own.
double sector_bytes_per_byte(const Futures& start) {
  const simulator::Traffic traffic = traffic_of(start, 1, runtime::Variant::RolloutPasses, true);
  return 32 * static_cast<double>(traffic.sectors) / bytes_of(traffic);
}

TEST(RolloutCosts, LoadsCoalesce) {
  for (const char* name : {"duel.json", "four_kingdoms.json"}) {
    const Scenario scenario = Scenario::load(kRolloutExamples / name);
    Futures games = scenario.start(Device::open("cpu"), test_seed(), 0, 32);
    advance_n_futures(games, scenario.game().shape().max_turns / 3);
    const double alike = sector_bytes_per_byte(games.clone(std::vector<u32>(32, 0)));
    // Games that have parted leave lanes idle, and look up different tiles.
    const double parted = sector_bytes_per_byte(games);
    EXPECT_LE(alike, 1) << name;
    EXPECT_LT(parted, 3.2) << name;
    fmt::print("{}: {:.2f} for copies of one game, {:.2f} for different games\n", name, alike,
               parted);
  }
}

TEST(RolloutCosts, FusedTurnsTakeFewDispatchesAndATenthOfTheTraffic) {
  const Futures games =
      Scenario::load(kRolloutExamples / "duel.json").start(Device::open("cpu"), test_seed(), 0, 16);
  const simulator::Traffic fused = traffic_of(games, 150, runtime::Variant::RolloutFused);
  const simulator::Traffic passes = traffic_of(games, 150, runtime::Variant::RolloutPasses);
  EXPECT_EQ(std::pair(fused.dispatches, passes.dispatches), std::pair(u64{6}, u64{1801}));
  EXPECT_LT(bytes_of(fused), bytes_of(passes) / 10);
  fmt::print("Whole duels move {:.1f}% of the bytes when fused\n",
             100 * bytes_of(fused) / bytes_of(passes));
}

// A workgroup's units fill its lowest lanes, and a wave with none skips the pass.
TEST(RolloutCosts, MostLanesOfAFusedUnitPassAreLive) {
  constexpr u32 kWave = 32;
  for (const auto& [name, games_per_group] :
       {std::pair("duel.json", 8u), {"four_kingdoms.json", 4u}}) {
    const Scenario scenario = Scenario::load(kRolloutExamples / name);
    Futures games = scenario.start(Device::open("cpu"), test_seed(), 0, 64);
    ASSERT_EQ(traffic_of(games, 1, runtime::Variant::RolloutFused).groups,
              64 / games_per_group + 1);
    double live = 0, in_waves = 0, in_groups = 0;
    for (u32 turn = 0; turn < scenario.game().shape().max_turns; ++turn) {
      const std::vector<u32> states = games.states();
      for (u32 first = 0; first < games.size(); first += games_per_group) {
        u32 units = 0;
        for (u32 game = first; game < first + games_per_group; ++game) {
          const std::span<const u32> state = state_of(states, scenario, game);
          units += state[kernels::kEndingWord] == 0 ? state[kernels::kUnitCountWord] : 0;
        }
        live += units;
        in_waves += double(runtime::round_up(units, kWave));
        in_groups += double(runtime::round_up(units, kernels::kGroupSize));
      }
      advance_n_futures(games, 1);
    }
    EXPECT_GT(live / in_waves, 0.75) << name;
    fmt::print("{}: {:.0f}% of the lanes of running waves, {:.0f}% of the workgroups'\n", name,
               100 * live / in_waves, 100 * live / in_groups);
  }
}

}  // namespace
}  // namespace lockstep::testing
