// For tests that hold budgets of counts.
#pragma once

#include <utility>

#include "simulator/machine/machine.h"
#include "support/test_device.h"

#define REQUIRE_MACHINE_CODE()                    \
  if (!::lockstep::simulator::has_machine_code()) \
  GTEST_SKIP() << "needs a build with CUDA, and nvdisasm"

namespace lockstep::testing {

inline Device open_machine_code() {
  return open_simulator({.run_launch = simulator::run_machine_code});
}

template <class Work>
simulator::Traffic counts_of(Work work) {
  simulator::traffic() = {.count_sectors = true, .count_conflicts = true};
  work();
  return std::exchange(simulator::traffic(), {});
}

// Of all kernels, one for each warp.
inline u64 instructions_in(const simulator::Traffic& counts) {
  u64 total = 0;
  for (const auto& [kernel, instructions] : counts.instructions) total += instructions;
  return total;
}

}  // namespace lockstep::testing
