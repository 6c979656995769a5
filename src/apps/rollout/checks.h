// Finds a game's accesses outside its state.
#pragma once

#include "apps/rollout/play.h"

namespace lockstep::rollout {

// In checked mode, throws if any of the futures has noted a fault. Otherwise it does nothing.
void report_faults(const Futures& futures);

// Plays a few of the states out on the CPU in checked mode, once for each game, and throws
// likewise.
void probe_shape(const GameData& game, std::span<const u32> states);

}  // namespace lockstep::rollout
