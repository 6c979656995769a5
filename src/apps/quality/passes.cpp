#include "apps/quality/passes.h"

#include <array>
#include <cmath>

namespace lockstep::quality {
namespace {

using kernels::ConstBytePtr;
using kernels::F32Ptr;
using kernels::FloatPlanes;
using kernels::PlanePair;
using kernels::Rounding;
using kernels::U32Ptr;

constexpr float kMidGrey = 128;

// The reciprocals of the quantisation steps of Watson, Yang, Solomon and Villasenor (1997), for
// 1080 lines seen from three picture heights.
constexpr std::array<float, kAdmLevels> kStraightWeights = {0.0173815342f, 0.0319848145f,
                                                            0.0433726647f, 0.04567341f};
constexpr std::array<float, kAdmLevels> kDiagonalWeights = {0.00589068656f, 0.0142990667f,
                                                            0.0243969129f, 0.0313127351f};

// Of each level's wavelet coefficients.
constexpr std::array<int, kAdmLevels> kFractionBits = {6, 21, 19, 18};

// Sums of 8-bit samples are exact, and often lie halfway. Deeper ones seldom do.
Rounding rounding_to(int fraction_bits, u32 depth) {
  return {.nudge = depth == 8 ? std::ldexp(1.0f, -fraction_bits - 9) : 0,
          .magic = std::ldexp(1.5f, 23 - fraction_bits)};
}

kernels::AdmWeights adm_weights(u32 level, float gain_limit) {
  // The bits after the point that libvmaf keeps of a square. It rounds the reference's up.
  constexpr std::array kReferenceBits = {30, 11, 8, 5};
  constexpr std::array kMaskedBits = {25, 20, 16, 14};
  Rounding upwards = rounding_to(kReferenceBits.at(level), kernels::kFloatDepth);
  upwards.nudge = std::ldexp(0.5f, -kReferenceBits.at(level));
  return {.straight = kStraightWeights.at(level),
          .diagonal = kDiagonalWeights.at(level),
          .gain_limit = gain_limit,
          .cube_units = adm_cube_units(level),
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
    if (memory_.distorted != 0 || feature.metric == Metric::Motion) plan_feature();
    first_total_ += total_count(feature.metric);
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

  void plan_psnr() {
    const u32 planes = feature_.psnr_of_chroma && layout_.chroma_samples != 0 ? 3 : 1;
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
    frames.reference = ConstBytePtr(memory_.previous);
    add(0, kernels::MotionArgs{frames, rounding_to(8, frames.depth), totals(0)});
  }

  void plan_ssim() {
    const u32 factor = ssim_factor(feature_, format_);
    const PlanePair from = luma(0);
    if (factor == 1) return add(0, kernels::SsimArgs{from, totals(0)});
    const FloatPlanes to =
        new_planes(shrunk_size(from.width, factor), shrunk_size(from.height, factor));
    const float scale = from.scale / static_cast<float>(factor * factor);
    add(0, kernels::BoxShrinkArgs{from, to, factor, scale});
    add(1, kernels::SsimArgs{to_read(to), totals(0)});
  }

  void plan_ms_ssim() {
    PlanePair planes = luma(0);
    for (u32 scale = 0; scale < kMsSsimScales; ++scale) {
      if (scale != 0) {
        const FloatPlanes to = new_planes(half_up(planes.width), half_up(planes.height));
        add(scale - 1,
            kernels::HalveArgs{planes, to, kernels::kMsSsimFilter, kernels::kRepeatBoth});
        planes = to_read(to);
      }
      add(scale, kernels::SsimArgs{planes, totals(scale * kernels::kSsimTotals)});
    }
  }

  void plan_vif() {
    PlanePair planes = luma(kMidGrey);
    for (u32 scale = 0; scale < kernels::kVifScales; ++scale) {
      if (scale != 0) {
        const FloatPlanes to = new_planes(planes.width / 2, planes.height / 2);
        add(scale - 1, kernels::HalveArgs{planes, to, scale, kernels::kRepeatNeither});
        planes = to_read(to);
      }
      add(scale, kernels::VifArgs{planes, rounding_to(8, planes.depth),
                                  totals(scale * kernels::kVifTotals), scale, gain_limit()});
    }
  }

  void plan_adm() {
    PlanePair from = luma(kMidGrey);
    for (u32 level = 0; level < kAdmLevels; ++level) {
      const FloatPlanes to = new_planes(half_up(from.width), half_up(from.height));
      add(level, AdmLevelArgs{{.from = from,
                               .approximation = to,
                               .down_columns = kernels::step_down_columns(level),
                               .along_rows = kernels::step_along_rows(level)},
                              {.totals = totals(level * kernels::kAdmTotals),
                               .weights = adm_weights(level, gain_limit()),
                               .width = to.width,
                               .height = to.height,
                               .stride = to.stride,
                               .border_x = adm_border(to.width),
                               .border_y = adm_border(to.height)}});
      from = to_read(to);
    }
  }

  float gain_limit() const { return static_cast<float>(feature_.gain_limit); }

  const FrameFormat& format_;
  FrameLayout layout_;
  const FrameMemory& memory_;
  Feature feature_{};
  u32 first_total_ = 0;
};

}  // namespace

u32 total_count(Metric metric) {
  // In the order of `Metric`.
  constexpr std::array kCounts = {kAdmLevels * kernels::kAdmTotals,
                                  kernels::kMotionTotals,
                                  kernels::kVifScales * kernels::kVifTotals,
                                  3 * kernels::kSquaredErrorTotals,
                                  kernels::kSsimTotals,
                                  kMsSsimScales * kernels::kSsimTotals,
                                  kernels::kCiedeTotals};
  return kCounts.at(static_cast<std::size_t>(metric));
}

std::vector<Pass> plan_passes(std::span<const Feature> features, const FrameFormat& format,
                              const FrameMemory& memory) {
  Planner planner(format, memory);
  for (const Feature& feature : features) planner.plan(feature);
  return std::move(planner.passes);
}

}  // namespace lockstep::quality
