#include "apps/tune/stopwatch.h"

#include <algorithm>

#include "runtime/counters.h"

namespace lockstep::tuning {
namespace {

using runtime::seconds_now;

constexpr std::size_t kFewestItems = std::size_t{1} << 12;
constexpr std::size_t kLargestStep = 16;
// More would not change a median.
constexpr std::size_t kMostRounds = 255;
// One to check the results, and three for a median.
constexpr double kRoundsToAfford = 4;

}  // namespace

double seconds_of(const std::function<void()>& work) {
  const double start = seconds_now();
  work();
  // Never zero, since rates are divided by it.
  return std::max(seconds_now() - start, 1e-9);
}

std::vector<double> median_seconds(std::span<const Contender> contenders, double deadline) {
  std::vector<std::vector<double>> samples(contenders.size());
  for (double round = 0; round == 0 || seconds_now() + round < deadline;) {
    round = seconds_of([&] {
      for (std::size_t i = 0; i < contenders.size(); ++i) samples[i].push_back(contenders[i]());
    });
    if (samples.front().size() == kMostRounds) break;
  }
  std::vector<double> medians;
  for (std::vector<double>& times : samples) {
    std::ranges::sort(times);
    medians.push_back(times[(times.size() - 1) / 2]);
  }
  return medians;
}

void climb_sizes(std::size_t most_items, double deadline,
                 const std::function<double(std::size_t items, double deadline)>& measure) {
  for (std::size_t items = kFewestItems;;) {
    // Most of the time is kept for the sizes above.
    const double share = 2 * items > most_items ? 1 : 0.125;
    const double once = measure(items, seconds_now() + share * (deadline - seconds_now()));
    const double affordable = (deadline - seconds_now()) / (kRoundsToAfford * once);
    std::size_t step = kLargestStep;
    while (step > 1 && (static_cast<double>(step) > affordable || items * step > most_items)) {
      step /= 2;
    }
    if (step == 1) return;
    items *= step;
  }
}

}  // namespace lockstep::tuning
