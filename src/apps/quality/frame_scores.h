#pragma once

#include <vector>

#include "apps/quality/feature.h"

namespace lockstep::quality {

// Turns a frame's totals for a feature into its values, in the order of `keys_of`.
void append_values(const Feature& feature, const FrameFormat& format, const i64* totals,
                   std::vector<double>& values);

double motion_of(const Feature& feature, const FrameFormat& format, const i64* totals);

}  // namespace lockstep::quality
