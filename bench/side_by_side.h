// Times contenders in turns and takes medians, so that a machine's drift hits them alike.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "runtime/counters.h"

namespace lockstep::bench {

struct Contender {
  std::function<void()> run;
  std::function<void()> prepare = [] {};  // Before each run, untimed.
};

inline double seconds_on_host(const std::function<void()>& run) {
  const double start = runtime::seconds_now();
  run();
  return runtime::seconds_now() - start;
}

// The first round warms up and does not count.
inline std::vector<double> median_seconds(
    const std::vector<Contender>& contenders, int rounds,
    double (*time)(const std::function<void()>&) = seconds_on_host) {
  std::vector<std::vector<double>> times(contenders.size());
  for (int round = 0; round <= rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      contenders[i].prepare();
      const double seconds = time(contenders[i].run);
      if (round != 0) times[i].push_back(seconds);
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& samples : times) {
    std::ranges::sort(samples);
    medians.push_back(samples[samples.size() / 2]);
  }
  return medians;
}

}  // namespace lockstep::bench
