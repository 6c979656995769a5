#pragma once

#include <optional>
#include <span>
#include <vector>

#include "apps/quality/input/clip.h"
#include "kernel/dialect.h"
#include "runtime/counters.h"

namespace lockstep::quality {

// For each distorted frame, the number of its reference frame, which never falls. Frames from
// before or after the reference have none.
using ContentMatches = std::vector<std::optional<u64>>;

// Reads the clips, which have one format, to their ends. Returns each distorted clip's matches.
std::vector<ContentMatches> match_by_content(Clip& reference, std::span<Clip* const> distorted,
                                             const ClipOptions& options,
                                             runtime::Counters& counters);

}  // namespace lockstep::quality
