// How a GPU's lanes read the games' states, by the simulator's counters.
#include "apps/rollout/scenarios.h"

namespace lockstep::testing {
namespace {

// It is 1 for perfect coalescing, and 8 if each lane's word lies in a sector of its own.
double sector_bytes_per_byte(const Scenario& scenario, const Futures& start) {
  Futures futures(open_simulator({.seed = test_seed()}), scenario.game(), start.states());
  simulator::traffic() = {.count_sectors = true};
  advance_n_futures(futures, 1);
  const simulator::Traffic traffic = std::exchange(simulator::traffic(), {});
  return 32 * static_cast<double>(traffic.sectors) /
         static_cast<double>(traffic.bytes_read + traffic.bytes_written);
}

TEST(RolloutCosts, LoadsCoalesce) {
  for (const char* name : {"duel.json", "four_kingdoms.json"}) {
    const Scenario scenario = Scenario::load(kRolloutExamples / name);
    Futures games = scenario.start(Device::open("cpu"), test_seed(), 0, 32);
    advance_n_futures(games, scenario.game().shape().max_turns / 3);
    const double alike = sector_bytes_per_byte(scenario, games.clone(std::vector<u32>(32, 0)));
    // Games that have parted leave lanes idle, and look up different tiles.
    const double parted = sector_bytes_per_byte(scenario, games);
    EXPECT_LE(alike, 1) << name;
    EXPECT_LT(parted, 3.2) << name;
    fmt::print("{}: {:.2f} for copies of one game, {:.2f} for different games\n", name, alike,
               parted);
  }
}

}  // namespace
}  // namespace lockstep::testing
