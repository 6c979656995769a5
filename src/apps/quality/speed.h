// SpEED's sizes for a frame, and its scores from a frame's totals.
#pragma once

#include <array>

#include "apps/quality/feature.h"
#include "apps/quality/kernels/speed_args.h"

namespace lockstep::quality {

struct SpeedGeometry {
  SpeedGeometry(const Feature& feature, const FrameFormat& format);

  u32 total_count() const {
    return kernels::kSpeedPlanes * kernels::kSpeedTotals +
           kernels::kSpeedPlanes / 2 * width * height;
  }

  kernels::SpeedAxis across;
  kernels::SpeedAxis down;
  u32 width;  // Of the whole blocks in a shrunk plane.
  u32 height;
  float units;  // Of the details: as fine as their summed products allow.
};

// Of Cb, of Cr, and of both.
std::array<double, 3> speed_of(const Feature& feature, const FrameFormat& format,
                               const i64* totals);

}  // namespace lockstep::quality
