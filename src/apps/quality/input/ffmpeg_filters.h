// Lockstep's formats and conversions, in ffmpeg's words.
#pragma once

#include <string>

#include "apps/quality/input/child_process.h"
#include "apps/quality/input/clip.h"

namespace lockstep::quality {

inline constexpr const char* kExactScaling = "bicubic+accurate_rnd+bitexact";

// Whether the scaler can convert to and from it.
bool is_known_matrix(std::string_view matrix);

// The arguments that read raw frames from standard input.
Arguments raw_input(const FrameFormat& format);

// Keeps a clip's own format if Y4M has it, and otherwise takes the nearest.
std::string y4m_filters();
std::string conversion_filters(const ClipInfo& from, const Conversion& to);

}  // namespace lockstep::quality
