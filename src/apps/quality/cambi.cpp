#include "apps/quality/cambi.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "apps/quality/exact_math.h"
#include "apps/quality/passes.h"

namespace lockstep::quality {
namespace {

constexpr double kPooledShare = 0.6;

// The mean of the highest values. It is their sum less that of the lowest, which are taken to lie
// at the centres of their bins. So it is exact where 40% of the pixels have no banding.
double pooled_banding(const i64* totals, u32 pixels) {
  const auto count_in = [&](u32 bin) -> i64 {
    return static_cast<u32>(static_cast<u64>(totals[1 + bin / 2]) >> (32 * (bin % 2)));
  };
  const i64 pooled = std::max<i64>(static_cast<i64>(kPooledShare * pixels), 1);
  i64 sum = totals[0];
  i64 higher = 0;
  for (u32 bin = kernels::kBandingBins - 1; bin > 0; --bin) {
    higher += count_in(bin);
    sum -= std::clamp<i64>(higher - pooled, 0, count_in(bin)) * (bin << kernels::kBandingBinShift);
  }
  return std::ldexp(static_cast<double>(sum), -static_cast<int>(kernels::kBandingBits)) /
         static_cast<double>(pooled);
}

}  // namespace

CambiGeometry::CambiGeometry(const Feature& feature, const FrameFormat& format) {
  const auto lines = static_cast<u32>(feature.halved_from_lines);
  const bool is_halved = lines != 0 && format.width * format.height >= lines * lines * 16 / 9;
  first_spacing = is_halved ? 2 : 1;
  // 65 pixels are a degree of a 4K picture.
  const u32 side = 65 * (format.width + format.height) / (3840 + 2160);
  radius = (is_halved ? half_up(side) : side) / 2;
  const u32 squares = std::max((format.width / 64) * (format.height / 64), 1u);
  flat_threshold = (15 + 3 * static_cast<u32>(std::bit_width(squares - 1))) / 2;
}

u32 darkest_visible_level(double luminance) {
  // A display from 0.01 to 300 cd/m2, in limited range.
  const auto root = [](double value) { return exact_pow(value, 1 / 2.4); };
  const double signal = (root(luminance) - root(0.01)) / (root(300) - root(0.01));
  return signal <= 0 ? 0 : 64 + static_cast<u32>(std::ceil(signal * (940 - 64)));
}

double cambi_of(const Feature& feature, const FrameFormat& format, const i64* totals) {
  const u32 spacing = CambiGeometry(feature, format).first_spacing;
  u32 width = kernels::divide_up(format.width, spacing);
  u32 height = kernels::divide_up(format.height, spacing);
  double score = 0;
  for (u32 scale = 0; scale < kernels::kCambiScales; ++scale, totals += kernels::kCambiTotals) {
    score += (16 >> scale) * pooled_banding(totals, width * height);
    width = half_up(width);
    height = half_up(height);
  }
  return std::min(score, feature.max_score);
}

}  // namespace lockstep::quality
