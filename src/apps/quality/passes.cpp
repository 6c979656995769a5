#include "apps/quality/passes.h"

#include <array>
#include <cmath>

#include "apps/quality/adm_sensitivity.h"
#include "apps/quality/cambi.h"
#include "apps/quality/motion_series.h"
#include "apps/quality/speed.h"

namespace lockstep::quality {
namespace {

using kernels::ConstBytePtr;
using kernels::F32Ptr;
using kernels::FloatPlanes;
using kernels::PlanePair;
using kernels::Rounding;
using kernels::U32Ptr;

constexpr float kMidGrey = 128;

// Of each level's wavelet coefficients.
constexpr std::array<int, kAdmLevels> kFractionBits = {6, 21, 19, 18};

// Sums of 8-bit samples are exact, and often lie halfway. Deeper ones seldom do.
Rounding rounding_to(int fraction_bits, u32 depth) {
  return {.nudge = depth == 8 ? std::ldexp(1.0f, -fraction_bits - 9) : 0,
          .magic = std::ldexp(1.5f, 23 - fraction_bits)};
}

kernels::AdmWeights adm_weights(const Feature& feature, u32 level) {
  const AdmSensitivity sensitivity = adm_sensitivity(feature, level);
  // The bits after the point that libvmaf keeps of a square. It rounds the reference's up.
  constexpr std::array kReferenceBits = {30, 11, 8, 5};
  constexpr std::array kMaskedBits = {25, 20, 16, 14};
  Rounding upwards = rounding_to(kReferenceBits.at(level), kernels::kFloatDepth);
  upwards.nudge = std::ldexp(0.5f, -kReferenceBits.at(level));
  return {.straight = sensitivity.straight,
          .diagonal = sensitivity.diagonal,
          .gain_limit = static_cast<float>(feature.gain_limit),
          .cube_units = sensitivity.cube_units,
          .unit = std::ldexp(1.0f, -kFractionBits.at(level)),
          .padding = 0,
          .reference_square = upwards,
          .masked_square = rounding_to(kMaskedBits.at(level), kernels::kFloatDepth)};
}

PlanePair to_read(const FloatPlanes& planes) {
  return {.reference = ConstBytePtr(planes.reference.address),
          .distorted = ConstBytePtr(planes.distorted.address),
          .width = planes.width,
          .height = planes.height,
          .stride = planes.stride,
          .depth = kernels::kFloatDepth,
          .scale = 1,
          .offset = 0};
}

class Planner {
 public:
  Planner(const FrameFormat& format, const FrameMemory& memory)
      : format_(format), layout_(format), memory_(memory) {}

  void plan(const Feature& feature) {
    feature_ = feature;
    if (feature.metric == Metric::Motion ? !memory_.reference_is_done : memory_.distorted != 0) {
      plan_feature();
    }
    first_total_ += total_count(feature, format_);
  }

  std::vector<Pass> passes;

 private:
  void plan_feature() {
    switch (feature_.metric) {
      case Metric::Adm:
        return plan_adm();
      case Metric::Motion:
        return plan_motion();
      case Metric::Vif:
        return plan_vif();
      case Metric::Psnr:
        return plan_psnr();
      case Metric::Ssim:
        return plan_ssim();
      case Metric::MsSsim:
        return plan_ms_ssim();
      case Metric::Cambi:
        return plan_cambi();
      case Metric::Speed:
        return plan_speed();
      case Metric::Ciede:
        return add(0, kernels::CiedeArgs{luma(0), totals(0), layout_.chroma_width,
                                         layout_.chroma_samples, layout_.shift_x, layout_.shift_y});
    }
  }

  template <class Args>
  void add(u32 wave, const Args& args) {
    passes.push_back({feature_.metric, wave, args});
  }

  U32Ptr totals(u32 first) const {
    return U32Ptr(memory_.totals + sizeof(i64) * (first_total_ + first));
  }

  PlanePair luma(float offset) const {
    return {.reference = ConstBytePtr(memory_.reference),
            .distorted = ConstBytePtr(memory_.distorted),
            .width = format_.width,
            .height = format_.height,
            .stride = format_.width,
            .depth = format_.bit_depth,
            .scale = std::ldexp(1.0f, 8 - static_cast<int>(format_.bit_depth)),
            .offset = offset};
  }

  FloatPlanes new_planes(u32 width, u32 height) const {
    const u32 stride = kernels::divide_up(width, kRowFloats) * kRowFloats;
    const std::size_t bytes = sizeof(float) * stride * height;
    const u64 both = memory_.allocate(2 * bytes);
    return {F32Ptr(both), F32Ptr(both + bytes), width, height, stride, 0};
  }

  FloatPlanes to_write(FloatPlanes planes) const {
    if (memory_.reference_is_done) planes.reference = F32Ptr(u64{0});
    return planes;
  }

  void plan_psnr() {
    const u32 planes = feature_.psnr_of_chroma != 0 && layout_.chroma_samples != 0 ? 3 : 1;
    for (u32 plane = 0, first = 0; plane < planes; ++plane) {
      const u32 count = plane == 0 ? layout_.luma_samples : layout_.chroma_samples;
      add(0, kernels::SquaredErrorArgs{
                 ConstBytePtr(memory_.reference), ConstBytePtr(memory_.distorted),
                 totals(plane * kernels::kSquaredErrorTotals), first, count, format_.bit_depth});
      first += count;
    }
  }

  void plan_motion() {
    PlanePair frames = luma(0);
    frames.distorted = frames.reference;
    frames.reference = ConstBytePtr(memory_.earlier.at(motion_distance(feature_) - 1));
    add(0, kernels::MotionArgs{frames, rounding_to(8, frames.depth), totals(0)});
  }

  void plan_ssim() {
    const u32 factor = ssim_factor(feature_, format_);
    const PlanePair from = luma(0);
    if (factor == 1) return add(0, kernels::SsimArgs{from, totals(0)});
    const FloatPlanes to =
        new_planes(shrunk_size(from.width, factor), shrunk_size(from.height, factor));
    const float scale = from.scale / static_cast<float>(factor * factor);
    add(0, kernels::BoxShrinkArgs{from, to_write(to), factor, scale});
    add(1, kernels::SsimArgs{to_read(to), totals(0)});
  }

  void plan_ms_ssim() {
    PlanePair planes = luma(0);
    for (u32 scale = 0; scale < kMsSsimScales; ++scale) {
      if (scale != 0) {
        const FloatPlanes to = new_planes(half_up(planes.width), half_up(planes.height));
        add(scale - 1,
            kernels::HalveArgs{planes, to_write(to), kernels::kMsSsimFilter, kernels::kRepeatBoth});
        planes = to_read(to);
      }
      add(scale, kernels::SsimArgs{planes, totals(scale * kernels::kSsimTotals)});
    }
  }

  u64 new_moments(const PlanePair& planes) const {
    const std::size_t tiles_across = kernels::divide_up(planes.width, kWindowTileWidth);
    return memory_.allocate(sizeof(float) * kKeptMomentsARow * tiles_across * planes.height);
  }

  void plan_vif() {
    PlanePair planes = luma(kMidGrey);
    for (u32 scale = 0; scale < kernels::kVifScales; ++scale) {
      if (scale != 0) {
        const FloatPlanes to = new_planes(planes.width / 2, planes.height / 2);
        add(scale - 1, kernels::HalveArgs{planes, to_write(to), scale, kernels::kRepeatNeither});
        planes = to_read(to);
      }
      const u64 moments = memory_.is_shared ? new_moments(planes) : 0;
      add(scale, kernels::VifArgs{planes, rounding_to(8, planes.depth),
                                  totals(scale * kernels::kVifTotals), scale, gain_limit(),
                                  F32Ptr(memory_.reference_is_done ? 0 : moments),
                                  kernels::ConstF32Ptr(memory_.reference_is_done ? moments : 0)});
    }
  }

  void plan_adm() {
    PlanePair from = luma(kMidGrey);
    for (u32 level = 0; level < kAdmLevels; ++level) {
      const FloatPlanes to = new_planes(half_up(from.width), half_up(from.height));
      add(level, AdmLevelArgs{{.from = from,
                               .approximation = to_write(to),
                               .down_columns = kernels::step_down_columns(level),
                               .along_rows = kernels::step_along_rows(level)},
                              {.totals = totals(level * kernels::kAdmTotals),
                               .weights = adm_weights(feature_, level),
                               .width = to.width,
                               .height = to.height,
                               .stride = to.stride,
                               .border_x = adm_border(to.width),
                               .border_y = adm_border(to.height)}});
      from = to_read(to);
    }
  }

  // Halving a row can read a vector past its padding.
  kernels::CellPlane new_cells(u32 width, u32 height) const {
    const u32 stride = kernels::divide_up(width, kernels::kRowCells) * kernels::kRowCells;
    const std::size_t cells = std::size_t{stride} * height + kernels::kRowCells;
    return {U32Ptr(memory_.allocate(sizeof(std::uint16_t) * cells)), width, height, stride, 0};
  }

  void plan_cambi() {
    const CambiGeometry geometry(feature_, format_);
    const double depth = feature_.encoded_depth != 0 ? feature_.encoded_depth : format_.bit_depth;
    const u32 darkest = darkest_visible_level(feature_.darkest_luminance);
    const float units = (1 << kernels::kBandingBits) / static_cast<float>(geometry.window_area());
    kernels::CellPlane from = new_cells(format_.width, format_.height);
    add(0, kernels::CambiMaskArgs{.luma = ConstBytePtr(memory_.distorted),
                                  .to = from,
                                  .depth = format_.bit_depth,
                                  .is_dithered = depth < 10 ? 1u : 0u,
                                  .flat_threshold = geometry.flat_threshold,
                                  .row_step = geometry.first_spacing});
    for (u32 scale = 0; scale < kernels::kCambiScales; ++scale) {
      const u32 spacing = scale == 0 ? geometry.first_spacing : 2;
      const kernels::CellPlane to = new_cells(kernels::divide_up(from.width, spacing),
                                              kernels::divide_up(from.height, spacing));
      add(scale + 1, kernels::CambiModeArgs{from, to, spacing, 0});
      add(scale + 2, kernels::CambiBandingArgs{to, totals(scale * kernels::kCambiTotals),
                                               geometry.radius, darkest, units, 0});
      from = to;
    }
  }

  void plan_speed() {
    if (format_.chroma == Chroma::Mono) return;
    const SpeedGeometry geometry(feature_, format_);
    const u32 width = geometry.across.shrunk_size;
    const u32 height = geometry.down.shrunk_size;
    const u64 shrunk = memory_.allocate(sizeof(float) * kernels::kSpeedPlanes * width * height);
    const PlanePair frames = luma(0);
    const u32 taps = kernels::kSpeedTaps * (feature_.prescale_is_bilinear != 0 ? 2 : 1);
    add(0, kernels::SpeedShrinkArgs{frames.reference, frames.distorted, F32Ptr(shrunk),
                                    geometry.across, geometry.down, layout_.luma_samples,
                                    layout_.chroma_samples, layout_.chroma_width, frames.depth,
                                    frames.scale, taps});
    add(1, kernels::SpeedMomentsArgs{kernels::ConstF32Ptr(shrunk), totals(0), width, height,
                                     geometry.width, geometry.height, geometry.units, 0});
  }

  float gain_limit() const { return static_cast<float>(feature_.gain_limit); }

  const FrameFormat& format_;
  FrameLayout layout_;
  const FrameMemory& memory_;
  Feature feature_{};
  u32 first_total_ = 0;
};

}  // namespace

u32 total_count(const Feature& feature, const FrameFormat& format) {
  if (feature.metric == Metric::Speed) return SpeedGeometry(feature, format).total_count();
  // In the order of `Metric`.
  constexpr std::array kCounts = {kAdmLevels * kernels::kAdmTotals,
                                  kernels::kMotionTotals,
                                  kernels::kVifScales * kernels::kVifTotals,
                                  3 * kernels::kSquaredErrorTotals,
                                  kernels::kSsimTotals,
                                  kMsSsimScales * kernels::kSsimTotals,
                                  kernels::kCiedeTotals,
                                  kernels::kCambiScales * kernels::kCambiTotals};
  return kCounts.at(static_cast<std::size_t>(feature.metric));
}

std::vector<Pass> plan_passes(std::span<const Feature> features, const FrameFormat& format,
                              const FrameMemory& memory) {
  Planner planner(format, memory);
  for (const Feature& feature : features) planner.plan(feature);
  return std::move(planner.passes);
}

}  // namespace lockstep::quality
