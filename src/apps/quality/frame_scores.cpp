#include "apps/quality/frame_scores.h"

#include <algorithm>
#include <array>

#include "apps/quality/adm_sensitivity.h"
#include "apps/quality/cambi.h"
#include "apps/quality/exact_math.h"
#include "apps/quality/math/filter_taps.h"
#include "apps/quality/passes.h"
#include "apps/quality/speed.h"

namespace lockstep::quality {
namespace {

double real(i64 total) { return static_cast<double>(total); }
double wide_total(const i64* totals) {
  return real(totals[0]) + real(totals[1]) / kernels::kWideUnits;
}
double cube_root(double x) { return exact_pow(x, 1.0 / 3); }

void append_psnr(const Feature& feature, const FrameFormat& format, const i64* totals,
                 std::vector<double>& values) {
  const FrameLayout layout(format);
  const double peak = (1 << format.bit_depth) - 1;
  const u32 planes = feature.psnr_of_chroma != 0 && layout.chroma_samples != 0 ? 3 : 1;
  for (u32 plane = 0; plane < planes; ++plane, totals += kernels::kSquaredErrorTotals) {
    const double mse = real(totals[0] + totals[1] * 65536) /
                       (plane == 0 ? layout.luma_samples : layout.chroma_samples);
    const double cap = 6.0 * format.bit_depth + 12;
    values.push_back(mse == 0 ? cap : std::min(10 * exact_log10(peak * peak / mse), cap));
    if (feature.with_mse != 0) values.push_back(mse);
  }
}

double mean_ssim_term(i64 losses, u32 width, u32 height) {
  const u32 margin = 2 * kernels::kSsimRadius;
  return 1 - real(losses) / kernels::kSsimUnits / ((width - margin) * (height - margin));
}

double ms_ssim(const FrameFormat& format, const i64* totals) {
  constexpr std::array kExponents = {0.0448, 0.2856, 0.3001, 0.2363, 0.1333};
  double product = 1;
  u32 width = format.width;
  u32 height = format.height;
  for (u32 scale = 0; scale < kMsSsimScales; ++scale, totals += kernels::kSsimTotals) {
    for (u32 term = scale + 1 == kMsSsimScales ? 0 : 1; term < 3; ++term) {
      product *= exact_pow(mean_ssim_term(totals[term], width, height), kExponents.at(scale));
    }
    width = half_up(width);
    height = half_up(height);
  }
  return product;
}

void append_vif(const i64* totals, std::vector<double>& values) {
  for (u32 scale = 0; scale < kernels::kVifScales; ++scale, totals += kernels::kVifTotals) {
    const double flat_penalty = real(totals[2]) / kernels::kVifFlatUnits * 4 / (255 * 255);
    values.push_back((real(totals[0]) - flat_penalty * kernels::kVifUnits) / real(totals[1]));
  }
}

void append_adm(const Feature& feature, const FrameFormat& format, const i64* totals,
                std::vector<double>& values) {
  std::array<double, kAdmLevels> by_level{};
  double all_reference = 0;
  double all_restored = 0;
  double all_additive = 0;
  u32 width = format.width;
  u32 height = format.height;
  for (u32 level = 0; level < kAdmLevels; ++level, totals += kernels::kAdmTotals) {
    width = half_up(width);
    height = half_up(height);
    const u32 area = (width - 2 * adm_border(width)) * (height - 2 * adm_border(height));
    const double noise_floor = 3 * cube_root(area * feature.noise_weight);
    const double cube_units = adm_sensitivity(feature, level).cube_units;
    std::array<double, 3> parts{};
    for (u32 i = 0; i < 9; ++i) {
      const double finer = i < 3 ? real(totals[kernels::kAdmFinerTotal + i]) * 0x1p-44 : 0;
      parts.at(i / 3) += cube_root((wide_total(totals + 2 * i) + finer) / cube_units);
    }
    by_level.at(level) = (parts[1] + noise_floor) / (parts[0] + noise_floor);
    all_reference += parts[0] + noise_floor;
    all_restored += parts[1] + noise_floor;
    all_additive += parts[2];
  }
  const double kept = all_restored / all_reference;
  const double added = all_additive / all_reference;
  const double weight = feature.detail_loss_weight;
  const double blend = kept * weight + (1 - added) * (1 - weight);
  values.insert(values.end(), {kept, added, std::max(feature.min_score, blend)});
  values.insert(values.end(), by_level.begin(), by_level.end());
}

}  // namespace

double motion_of(const Feature& feature, const FrameFormat& format, const i64* totals) {
  return std::min(real(totals[0]) / kernels::kMotionUnits / (format.width * format.height),
                  feature.max_motion);
}

void append_values(const Feature& feature, const FrameFormat& format, const i64* totals,
                   std::vector<double>& values) {
  switch (feature.metric) {
    case Metric::Adm:
      return append_adm(feature, format, totals, values);
    case Metric::Motion:
      return values.push_back(motion_of(feature, format, totals));
    case Metric::Vif:
      return append_vif(totals, values);
    case Metric::Psnr:
      return append_psnr(feature, format, totals, values);
    case Metric::Ssim: {
      const u32 factor = ssim_factor(feature, format);
      return values.push_back(mean_ssim_term(totals[3], shrunk_size(format.width, factor),
                                             shrunk_size(format.height, factor)));
    }
    case Metric::MsSsim:
      return values.push_back(ms_ssim(format, totals));
    case Metric::Cambi:
      return values.push_back(cambi_of(feature, format, totals));
    case Metric::Speed:
      for (const double score : speed_of(feature, format, totals)) values.push_back(score);
      return;
    case Metric::Ciede:
      return values.push_back(
          45 - 20 * exact_log10(wide_total(totals) / (format.width * format.height)));
  }
}

}  // namespace lockstep::quality
