// How a GPU's lanes read the games' states, by the simulator's counters.
#include "support/rollout_scenarios.h"

namespace lockstep::testing {
namespace {

TEST(RolloutCosts, LoadsCoalesce) {
  for (const char* name : {"duel.json", "four_kingdoms.json"}) {
    const Scenario scenario = Scenario::load(kRolloutExamples / name);
    Futures early = scenario.start(Device::open("cpu"), test_seed(), 0, 64);
    advance_n_futures(early, scenario.game().shape().max_turns / 3);
    Futures futures(open_simulator({.seed = test_seed()}), scenario.game(), early.states());
    simulator::traffic() = {.count_sectors = true};
    advance_n_futures(futures, 1);
    const simulator::Traffic traffic = std::exchange(simulator::traffic(), {});
    const auto bytes = static_cast<double>(traffic.bytes_read + traffic.bytes_written);
    const double sector_bytes_per_byte = 32 * static_cast<double>(traffic.sectors) / bytes;
    // If each lane's word lay in a sector of its own, this would be 8.
    EXPECT_LT(sector_bytes_per_byte, 2) << name;
    fmt::print("{}: {:.0f} bytes a game-turn, and {:.2f} bytes of sectors for each\n", name,
               bytes / 64, sector_bytes_per_byte);
  }
}

}  // namespace
}  // namespace lockstep::testing
