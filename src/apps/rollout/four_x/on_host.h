// The game's own functions, on a plain state in host memory.
#pragma once

#define TILE_GAMES 1u
#include "kernel/adapters/host.h"
// The adapter must come first.
#include <span>

#include "apps/rollout/four_x/geometry.h"
#include "apps/rollout/four_x/kernels/four_x.h"
#include "apps/rollout/play.h"
#include "runtime/errors.h"

namespace lockstep::four_x {

// Flattens a scenario.
Game compile(const Setup& setup);

inline const std::vector<u32>& constants_of(const Scenario& scenario) {
  return rollout::Access::data(scenario.game()).constants;
}

// Unless `state` is const, the result may change it.
inline kernels::Match match_on(const Scenario& scenario, std::span<const u32> state) {
  if (state.size() != scenario.game().shape().state_words) {
    throw_error(ErrorKind::InvalidArgument, "a state of this scenario has {} words, not {}",
                scenario.game().shape().state_words, state.size());
  }
  return {{kernels::U32Ptr(reinterpret_cast<u64>(state.data()))},
          kernels::ConstU32Ptr(reinterpret_cast<u64>(constants_of(scenario).data()))};
}

// With every site free, and no units. It plays on the first map among the constants.
std::vector<u32> empty_state(const Scenario& scenario, const Map& map);

// The map that a state is played on.
Map map_of(const Scenario& scenario, std::span<const u32> state);

}  // namespace lockstep::four_x
