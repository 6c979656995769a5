#pragma once

#include "apps/quality/passes.h"
#include "runtime/recorder.h"

namespace lockstep::quality {

void record_passes(runtime::Recorder& recorder, std::span<const Pass> passes);

}  // namespace lockstep::quality
