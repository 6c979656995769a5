#include <algorithm>
#include <cmath>

#include "apps/rollout/four_x/kernels/rule_words.h"
#include "lockstep/rollout.h"
#include "runtime/access.h"
#include "runtime/errors.h"

namespace lockstep::four_x {
namespace {

constexpr u64 kGamesPerThread = 256;
constexpr u64 kGamesOnGpu = 16'384;
// So that sums of game lengths fit in 64 bits.
constexpr u64 kMaxGameNumber = u64{1} << 48;

u64 games_per_batch(const Device& device) {
  const auto home = runtime::Access::chooser(device).resident();
  return home->is_cpu() || home->info().software ? kGamesPerThread * device.threads() : kGamesOnGpu;
}

}  // namespace

Tally tally_games(const Device& device, const Scenario& scenario, u64 seed, u64 first_game,
                  u64 games, const std::function<void(u64)>& on_progress) {
  if (games > kMaxGameNumber || first_game > kMaxGameNumber - games) {
    throw_error(ErrorKind::Capacity, "games are numbered below {}; play fewer, or from a lower one",
                kMaxGameNumber);
  }
  const GameShape& shape = scenario.game().shape();
  Tally tally;
  tally.domination_wins.resize(shape.players);
  tally.score_wins.resize(shape.players);
  while (tally.games < games) {
    const u64 first = first_game + tally.games;
    Futures futures =
        scenario.start(device, seed, first, std::min(games - tally.games, games_per_batch(device)));
    const Outcomes outcomes = advance_n_futures(futures, shape.max_turns);
    for (std::size_t i = 0; i < futures.size(); ++i) {
      ++tally.games_by_length[outcomes.turns[i]];
      auto& wins =
          outcomes.endings[i] == kernels::kDomination ? tally.domination_wins : tally.score_wins;
      const u32 seat = outcomes.winners[i];
      ++(seat == kNobody ? tally.draws : wins[(first + i + seat) % shape.players]);
    }
    tally.games += futures.size();
    if (on_progress) on_progress(tally.games);
  }
  return tally;
}

Interval wilson_interval(u64 successes, u64 trials) {
  if (successes > trials) {
    throw_error(ErrorKind::InvalidArgument, "{} successes are more than the {} trials", successes,
                trials);
  }
  if (trials == 0) return {0, 1};
  constexpr double kZ = 1.959963984540054;
  const auto won = static_cast<double>(successes);
  const auto all = static_cast<double>(trials);
  const double centre = won + kZ * kZ / 2;
  const double reach = kZ * std::sqrt(won * (all - won) / all + kZ * kZ / 4);
  return {successes == 0 ? 0 : (centre - reach) / (all + kZ * kZ),
          successes == trials ? 1 : (centre + reach) / (all + kZ * kZ)};
}

}  // namespace lockstep::four_x
