// Brings two clips to one size, format and colour space.
#pragma once

#include "apps/quality/input/source.h"

namespace lockstep::quality {

struct Match {
  Conversion reference;
  Conversion distorted;
};

void warn(const ClipOptions& options, const std::string& message);

// Throws if an option is malformed, whatever the clips are.
void check_clip_options(const ClipOptions& options);

Source open_reference(const std::string& path, const ClipOptions& options);
Source open_distorted(const std::string& path, const ClipOptions& options);

// Warns of each difference that could spoil the scores.
Match match_clips(const ClipInfo& reference, const ClipInfo& distorted, const ClipOptions& options);

bool rates_differ(const ClipInfo& a, const ClipInfo& b);

}  // namespace lockstep::quality
