// What a call on host memory would cost on the CPU and on a GPU, for `auto` to weigh.
#pragma once

#include <cstddef>
#include <optional>

#include "lockstep/tune.h"
#include "runtime/choice/variants.h"

namespace lockstep::runtime {

struct Workload {
  double one_core_seconds = 0;  // A guess.
  double bytes_up = 0;
  double bytes_down = 0;
  // For work that `tune` times: it is like that operation on this many 32-bit items.
  std::optional<Operation> operation = {};
  std::size_t items = 0;
};

// A cautious guess for a discrete GPU, as are those of the next function: `auto` should rarely
// lose.
inline constexpr double kGuessedOpenSeconds = 0.3;

// The seconds that an open GPU would save against this many threads; negative if it is slower.
double guessed_gain(const Workload& work, unsigned threads);
double measured_gain(const Workload& work, unsigned threads, const Tuning& tuning);

}  // namespace lockstep::runtime
