// The passes over a frame pair that make each feature's totals. Both paths run this one plan.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "apps/quality/feature.h"
#include "apps/quality/kernels/quality_args.h"

namespace lockstep::quality {

inline constexpr u32 kAdmLevels = 4;
inline constexpr u32 kMsSsimScales = 5;
// The rows of float planes are padded to whole vectors.
inline constexpr u32 kRowFloats = 16;
// The CPU's tiles for SSIM and VIF.
inline constexpr u32 kWindowTileWidth = 240;
// A tile's row of kept moments: two for each column, with padding.
inline constexpr u32 kKeptMomentsARow = 2 * (kWindowTileWidth + kRowFloats);

// Both paths fuse the two, and never store the details.
struct AdmLevelArgs {
  kernels::WaveletArgs wavelet;
  kernels::DecoupleArgs decouple;
};

struct Pass {
  Metric metric;
  u32 wave;  // It reads only what passes of earlier waves wrote.
  std::variant<kernels::SquaredErrorArgs, kernels::CiedeArgs, kernels::MotionArgs,
               kernels::BoxShrinkArgs, kernels::HalveArgs, kernels::SsimArgs, kernels::VifArgs,
               AdmLevelArgs, kernels::CambiMaskArgs, kernels::CambiModeArgs,
               kernels::CambiBandingArgs, kernels::SpeedShrinkArgs, kernels::SpeedMomentsArgs>
      args;
};

// Addresses on the device that will run the passes.
struct FrameMemory {
  u64 reference = 0;
  u64 distorted = 0;                // Zero if only motion is wanted.
  std::array<u64, 2> earlier = {};  // The luma of the last reference frames, latest first.
  u64 totals = 0;                   // Zeroed; each feature's follow the last one's.
  // Only for the CPU: other encodes will be scored against this reference frame.
  bool is_shared = false;
  // Then leave out motion, and the reference's smaller planes and moments, which are still there.
  bool reference_is_done = false;
  std::function<u64(std::size_t bytes)> allocate;
};

u32 total_count(const Feature& feature, const FrameFormat& format);
std::vector<Pass> plan_passes(std::span<const Feature> features, const FrameFormat& format,
                              const FrameMemory& memory);

constexpr u32 half_up(u32 size) { return (size + 1) / 2; }
// A tenth of the size, less a half.
constexpr u32 adm_border(u32 size) { return size < 5 ? 0 : (size - 5) / 10; }

}  // namespace lockstep::quality
