#pragma once

#include "apps/quality/passes.h"
#include "runtime/counters.h"

namespace lockstep::quality {

// Uses the threads of the arena that it is called in.
void run_passes(std::span<const Pass> passes, runtime::Counters& counters);

}  // namespace lockstep::quality
