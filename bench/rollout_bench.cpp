// Usage: rollout_bench [speed | search]
// The 4X game on the CPU beside its reference, and tree search against the best script.
#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <atomic>

#include "apps/rollout/reference/game.h"
#include "lockstep/rollout.h"
#include "seed.h"
#include "side_by_side.h"

namespace lockstep::bench {
namespace {

constexpr u32 kExpand = kernels::kStanceExpand;
constexpr u32 kDevelop = kernels::kStanceDevelop;
constexpr u32 kArm = kernels::kStanceArm;
constexpr u32 kAttack = kernels::kStanceAttack;

Scenario example(const char* name) {
  return Scenario::load(std::filesystem::path(LOCKSTEP_EXAMPLES) / "rollout" / name);
}

u64 turns_of(const Tally& tally) {
  u64 turns = 0;
  for (const auto& [length, games] : tally.games_by_length) turns += length * games;
  return turns;
}

bool compare_speed(const char* name, u64 games) {
  const Scenario scenario = example(name);
  const reference::World world(four_x::Access::setup(scenario));
  const Device one = Device::open("cpu", {.threads = 1});
  const Device two = Device::open("cpu", {.threads = 2});
  tbb::task_arena two_threads(2);
  u64 turns = 0;
  std::atomic<u64> reference_turns = 0;
  const auto play_reference = [&] {
    reference_turns = 0;
    tbb::parallel_for(u64{0}, games, [&](u64 number) {
      reference::FourX game(world, run_seed, number);
      while (game.ending == 0) game.play_turn();
      reference_turns += game.turn;
    });
  };
  const std::vector<double> seconds =
      median_seconds({{[&] { turns = turns_of(tally_games(two, scenario, run_seed, 0, games)); }},
                      {[&] { two_threads.execute(play_reference); }},
                      {[&] { tally_games(one, scenario, run_seed, 0, games); }},
                      {[&] { tally_games(two, scenario, run_seed, 0, 4 * games); }}},
                     5);
  const auto all_turns = static_cast<double>(turns);
  fmt::print("| {} | {:.0f} | {:.0f} | {:.0f} | {:.2f} | {:.2f} | {:.2f} | {}{} |\n", name,
             static_cast<double>(games) / seconds[0], all_turns / seconds[0],
             all_turns / seconds[1], seconds[1] / seconds[0], seconds[2] / seconds[0],
             seconds[3] / seconds[0], 4 * scenario.game().shape().state_words,
             turns == reference_turns ? "" : ", RESULTS DIFFER");
  return turns == reference_turns;
}

// A stance for each decision. After the last, it keeps that one. Empty for the faction's own
// script.
struct Script {
  std::string name;
  std::vector<u32> stances;
};

std::vector<Script> scripts() {
  std::vector<Script> all = {{"the faction's own", {}}};
  for (u32 stance = 0; stance < kernels::kStanceCount; ++stance) {
    all.push_back({fmt::format("always {}", kStanceNames[stance]), {stance}});
  }
  for (const u32 expanding : {1, 2, 4}) {
    for (const u32 developing : {0, 4, 10}) {
      for (const u32 arming : {1, 3}) {
        Script script{fmt::format("expand {}, develop {}, arm {}, then attack", expanding,
                                  developing, arming),
                      {}};
        script.stances.insert(script.stances.end(), expanding, kExpand);
        script.stances.insert(script.stances.end(), developing, kDevelop);
        script.stances.insert(script.stances.end(), arming, kArm);
        script.stances.push_back(kAttack);
        all.push_back(script);
      }
    }
  }
  return all;
}

u32 action_of(const Script& script, std::size_t decision, u32 legal) {
  if (script.stances.empty()) return kScripted;
  const u32 stance = script.stances[std::min(decision, script.stances.size() - 1)];
  return (legal >> stance & 1) != 0 ? stance : kScripted;
}

// Plays each game twice, so that the contender has each seat and faction once on the same seed.
// `choose(games, seat, decision, legal)` gives its action in every game. Returns its wins.
template <class Choose>
u64 paired_wins(const Device& device, const Scenario& scenario, u64 seed, std::size_t pairs,
                const Script& opponent, Choose choose) {
  u64 wins = 0;
  for (u32 seat = 0; seat < 2; ++seat) {
    Futures games = scenario.start(device, seed, 0, pairs);
    Outcomes now = games.outcomes();
    for (std::size_t decision = 0; std::ranges::count(now.endings, 0) != 0; ++decision) {
      const std::vector<u32> chosen = choose(games, seat, decision, now.legal_actions);
      std::vector<u32> actions(2 * pairs);
      for (std::size_t i = 0; i < pairs; ++i) {
        actions[2 * i + seat] = chosen[i];
        actions[2 * i + 1 - seat] =
            action_of(opponent, decision, now.legal_actions[2 * i + 1 - seat]);
      }
      now = games.step(actions, scenario.decision_turns());
    }
    wins += std::ranges::count(now.winners, seat);
  }
  return wins;
}

// The one that wins most in a round robin.
Script best_script(const Device& device, const Scenario& scenario) {
  constexpr std::size_t kPairs = 20;
  const std::vector<Script> all = scripts();
  std::vector<u64> wins(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const Script& opponent : all) {
      wins[i] +=
          paired_wins(device, scenario, run_seed, kPairs, opponent,
                      [&](const Futures&, u32 seat, std::size_t decision, const auto& legal) {
                        std::vector<u32> actions(kPairs);
                        for (std::size_t game = 0; game < kPairs; ++game) {
                          actions[game] = action_of(all[i], decision, legal[2 * game + seat]);
                        }
                        return actions;
                      });
    }
  }
  const auto best = std::ranges::max_element(wins);
  fmt::print("The best of {} scripts wins {} of its {} games against them all: {}\n", all.size(),
             *best, 2 * kPairs * all.size(), all[best - wins.begin()].name);
  return all[best - wins.begin()];
}

void compare_search() {
  constexpr std::size_t kPairs = 200;
  constexpr u32 kRollouts = 128;
  const Device device = Device::open("cpu");
  const Scenario scenario = example("duel.json");
  const Script opponent = best_script(device, scenario);
  const auto choose = [&](const Futures& games, u32 seat, std::size_t decision,
                          const auto& /*legal*/) {
    std::vector<u32> actions;
    for (const auto& ranking : search(games, seat,
                                      {.rollouts = kRollouts,
                                      .leaves_per_batch = 8,
                                      .seed = run_seed + decision,
                                      .players = 1u << seat})) {
      actions.push_back(ranking.empty() ? kScripted : ranking.front().action);
    }
    return actions;
  };
  const u64 wins = paired_wins(device, scenario, u64{run_seed} + 1, kPairs, opponent, choose);
  const Interval interval = wilson_interval(wins, 2 * kPairs);
  fmt::print(
      "Search with {} rollouts a decision beats it in {} of {} paired games ({:.1f}% to {:.1f}%); "
      "the target is 260\n",
      kRollouts, wins, 2 * kPairs, 100 * interval.low, 100 * interval.high);
}

bool run(std::string_view part) {
  if (!part.empty() && part != "speed" && part != "search") {
    throw std::runtime_error("the parts are 'speed' and 'search'");
  }
  bool agree = true;
  if (part != "search") {
    fmt::print(
        "| 2 threads | Games/s | Turns/s | Reference's turns/s | Ratio (targets 3 and 4) | Over 1 "
        "thread "
        "(1.8) "
        "| Time of 4x the games | Bytes a state |\n|---|---|---|---|---|---|---|---|\n");
    agree &= compare_speed("duel.json", 6144);
    agree &= compare_speed("four_kingdoms.json", 384);
  }
  if (part != "speed") compare_search();
  return agree;
}

}  // namespace
}  // namespace lockstep::bench

int main(int count, char** arguments) try {
  const std::vector<std::string> words = lockstep::bench::take_seed(count, arguments);
  return lockstep::bench::run(words.empty() ? "" : words[0]) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "rollout_bench: %s\n", error.what());
  return 2;
}
