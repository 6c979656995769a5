// CAMBI's settings for a frame size, and its score from a frame's totals.
#pragma once

#include "apps/quality/feature.h"

namespace lockstep::quality {

struct CambiGeometry {
  CambiGeometry(const Feature& feature, const FrameFormat& format);

  u32 window_area() const { return (2 * radius + 1) * (2 * radius + 1); }

  u32 first_spacing;  // 2 if the first scale is already halved.
  u32 radius;
  u32 flat_threshold;
};

// The lowest 10-bit level that BT.1886 shows at `luminance` cd/m2 or more.
u32 darkest_visible_level(double luminance);

double cambi_of(const Feature& feature, const FrameFormat& format, const i64* totals);

}  // namespace lockstep::quality
