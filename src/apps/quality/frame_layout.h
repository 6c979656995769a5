#pragma once

#include <cstddef>

#include "kernel/dialect.h"
#include "lockstep/quality.h"

namespace lockstep::quality {

// Throws if the format is malformed or past a limit.
void check_format(const FrameFormat& format);

// Where the planes of a checked format lie.
struct FrameLayout {
  explicit FrameLayout(const FrameFormat& format);

  std::size_t luma_bytes() const { return std::size_t{luma_samples} * sample_bytes; }

  u32 sample_bytes;
  u32 shift_x;
  u32 shift_y;
  u32 luma_samples;
  u32 chroma_width = 0;
  u32 chroma_samples = 0;  // In each of the two planes.
};

}  // namespace lockstep::quality
