#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/rollout/four_x/kernels/rule_words.h"
#include "apps/rollout/play.h"
#include "lockstep/rollout.h"
#include "runtime/access.h"
#include "runtime/errors.h"

namespace lockstep::four_x {
namespace {

// Short games come in larger batches, since threads wait for each other between them.
constexpr u64 kWordTurnsPerThread = u64{1} << 27;
constexpr u64 kLeastGamesPerThread = 256;
constexpr u64 kMostGamesPerThread = 1024;
constexpr u64 kGamesOnGpu = 16'384;
// So that sums of game lengths fit in 64 bits.
constexpr u64 kMaxGameNumber = u64{1} << 48;
// The maps of one batch take about this many words at most.
constexpr u64 kMapWordsInABatch = u64{1} << 24;
constexpr double kZ = 1.959963984540054;
// About three standard errors, so that a sweep of a fair map seldom raises a false alarm.
constexpr double kIntervalsFromFair = 1.5;

u64 games_per_batch(const Device& device, const Scenario& scenario) {
  const auto home = runtime::Access::chooser(device).resident();
  const GameShape& shape = scenario.game().shape();
  const u64 per_thread =
      std::clamp(kWordTurnsPerThread / (u64{shape.state_words} * shape.max_turns),
                 kLeastGamesPerThread, kMostGamesPerThread);
  const u64 games = home->is_cpu()          ? per_thread * device.threads()
                    : home->info().software ? kLeastGamesPerThread * device.threads()
                                            : kGamesOnGpu;
  if (scenario.games_per_map() == 0) return games;
  const u64 maps = kMapWordsInABatch / rollout::Access::data(scenario.game()).constants.size();
  return std::min(games, std::max<u64>(maps, 1) * scenario.games_per_map());
}

// Counts the wins on one map at a time, and adds them to a tally's sums.
class MapCounter {
 public:
  explicit MapCounter(u32 players) : player_wins_(players), seat_wins_(players) {}

  void add_game() { ++games_; }
  void add_win(u32 player, u32 seat) {
    ++player_wins_[player];
    ++seat_wins_[seat];
  }
  void end_map(Tally& tally) {
    add_to(tally.player_sums, player_wins_);
    add_to(tally.seat_sums, seat_wins_);
    games_ = 0;
  }

 private:
  void add_to(std::vector<MapSums>& all, std::vector<u64>& wins) const {
    for (std::size_t i = 0; i < all.size(); ++i) {
      const u64 won = std::exchange(wins[i], 0);
      all[i] = {all[i].maps + 1, all[i].games_squared + games_ * games_,
                all[i].wins_squared + won * won, all[i].wins_times_games + won * games_};
    }
  }

  u64 games_ = 0;
  std::vector<u64> player_wins_;
  std::vector<u64> seat_wins_;
};

Interval wilson(double won, double all) {
  const double centre = won + kZ * kZ / 2;
  const double reach = kZ * std::sqrt(won * (all - won) / all + kZ * kZ / 4);
  return {won == 0 ? 0 : (centre - reach) / (all + kZ * kZ),
          won == all ? 1 : (centre + reach) / (all + kZ * kZ)};
}

// The 97.5th percentile of Student's t. Past the table, Fisher's expansion is within 0.1%.
double student_t(u64 degrees) {
  constexpr std::array kFirst = {12.706, 4.303, 3.182, 2.776, 2.571};
  if (degrees <= kFirst.size()) return kFirst.at(degrees - 1);
  const double x = 1 / static_cast<double>(degrees);
  return kZ + x * (2.3723 + x * (2.8225 + x * 2.5558));
}

// The sum of squared differences from their mean.
double spread(const std::vector<u64>& counts) {
  const double mean = std::accumulate(counts.begin(), counts.end(), 0.0) / double(counts.size());
  double sum = 0;
  for (const u64 count : counts) sum += (double(count) - mean) * (double(count) - mean);
  return sum;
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
  tally.seat_wins.resize(shape.players);
  tally.player_sums.resize(shape.players);
  tally.seat_sums.resize(shape.players);
  MapCounter on_this_map(shape.players);
  const u32 games_per_map = scenario.games_per_map();
  while (tally.games < games) {
    const u64 first = first_game + tally.games;
    Futures futures = scenario.start(
        device, seed, first, std::min(games - tally.games, games_per_batch(device, scenario)));
    const Outcomes outcomes = advance_n_futures(futures, shape.max_turns);
    for (std::size_t i = 0; i < futures.size(); ++i) {
      ++tally.games_by_length[outcomes.turns[i]];
      auto& wins =
          outcomes.endings[i] == kernels::kDomination ? tally.domination_wins : tally.score_wins;
      const u32 seat = outcomes.winners[i];
      const auto player = static_cast<u32>((first + i + seat) % shape.players);
      on_this_map.add_game();
      if (seat == kNobody) {
        ++tally.draws;
      } else {
        ++wins[player];
        ++tally.seat_wins[seat];
        on_this_map.add_win(player, seat);
      }
      const u64 next = first + i + 1;
      if (games_per_map != 0 && (next % games_per_map == 0 || next == first_game + games)) {
        on_this_map.end_map(tally);
      }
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
  return wilson(static_cast<double>(successes), static_cast<double>(trials));
}

// Korn and Graubard's effective sample size, from the variance among the maps, in Wilson's formula.
Interval interval_over_maps(u64 wins, u64 games, const MapSums& sums) {
  const Interval plain = wilson_interval(wins, games);
  if (sums.maps == 0 || sums.maps >= games) return plain;
  if (sums.maps == 1) return {0, 1};
  const auto all = static_cast<double>(games);
  const auto maps = static_cast<double>(sums.maps);
  const double rate = static_cast<double>(wins) / all;
  // Nothing shows how alike a map's games are, so each map counts as one.
  if (wins == 0 || wins == games) return wilson(rate * maps, maps);
  const double squares = double(sums.wins_squared) - 2 * rate * double(sums.wins_times_games) +
                         rate * rate * double(sums.games_squared);
  const double variance = squares * maps / (maps - 1) / (all * all);
  const double shrinkage = kZ / student_t(sums.maps - 1);
  const double independent = variance > 0 ? std::min(rate * (1 - rate) / variance, all) : all;
  const double effective = independent * shrinkage * shrinkage;
  return wilson(rate * effective, effective);
}

bool seat_decides_more(const Tally& tally) {
  std::vector<u64> wins = tally.domination_wins;
  for (std::size_t i = 0; i < wins.size(); ++i) wins[i] += tally.score_wins.at(i);
  if (tally.games == 0 || spread(tally.seat_wins) <= spread(wins)) return false;
  const double fair = double(tally.games - tally.draws) / double(tally.games * wins.size());
  for (std::size_t seat = 0; seat < tally.seat_wins.size(); ++seat) {
    const Interval interval =
        interval_over_maps(tally.seat_wins[seat], tally.games, tally.seat_sums.at(seat));
    const double rate = double(tally.seat_wins[seat]) / double(tally.games);
    const double reach = fair < rate ? rate - interval.low : interval.high - rate;
    if (std::abs(rate - fair) > kIntervalsFromFair * reach) return true;
  }
  return false;
}

}  // namespace lockstep::four_x
