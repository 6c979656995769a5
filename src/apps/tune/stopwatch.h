// Timing within a budget.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace lockstep::tuning {

double seconds_of(const std::function<void()>& work);

// Runs its work once, and returns the seconds of the part that counts.
using Contender = std::function<double()>;

// Runs the contenders in turns, at least once each and then until `deadline`, by `seconds_now`.
std::vector<double> median_seconds(std::span<const Contender> contenders, double deadline);

// Calls `measure(items, deadline)` on ever larger sizes, up to `most_items`, while there is time
// for them. It must return the seconds that it took to set up and run everything once.
void climb_sizes(std::size_t most_items, double deadline,
                 const std::function<double(std::size_t items, double deadline)>& measure);

}  // namespace lockstep::tuning
