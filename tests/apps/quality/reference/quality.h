// Every quality metric in doubles and the C library's functions, one whole plane at a time.
#pragma once

#include <map>
#include <string>

#include "apps/quality/reference/adm.h"
#include "apps/quality/reference/ciede.h"

namespace lockstep::reference {

inline double psnr(const Plane& a, const Plane& b, int depth) {
  double sum = 0;
  for (std::size_t i = 0; i < a.samples.size(); ++i)
    sum += std::pow(a.samples[i] - b.samples[i], 2);
  const double peak = std::ldexp((1 << depth) - 1, 8 - depth);
  return std::min(10 * std::log10(peak * peak * double(a.samples.size()) / sum), 6.0 * depth + 12);
}

struct Windows {
  Windows(const Plane& a, const Plane& b, const Filter& filter, int width, int height,
          int mean_bits)
      : x(filter(a, width, height, mean_bits)),
        y(filter(b, width, height, mean_bits)),
        xx(filter(product(a, a), width, height)),
        yy(filter(product(b, b), width, height)),
        xy(filter(product(a, b), width, height)) {
    for (std::size_t i = 0; i < x.samples.size(); ++i) {
      xx.samples[i] = std::max(0.0, xx.samples[i] - x.samples[i] * x.samples[i]);
      yy.samples[i] = std::max(0.0, yy.samples[i] - y.samples[i] * y.samples[i]);
      xy.samples[i] -= x.samples[i] * y.samples[i];
    }
  }

  Plane x, y;        // Means.
  Plane xx, yy, xy;  // Variances and covariance.
};

struct SsimMeans {
  double luminance = 0, contrast = 0, structure = 0, all = 0;
};

inline SsimMeans ssim_means(const Plane& a, const Plane& b) {
  Filter gaussian =
      symmetric_filter({0.001028f, 0.007599f, 0.036001f, 0.109361f, 0.213006f, 0.266012f});
  gaussian.first = 0;
  const Windows w(a, b, gaussian, a.width - 10, a.height - 10, 0);
  const double c1 = 2.55 * 2.55;
  const double c2 = 7.65 * 7.65;
  const auto count = double(w.x.samples.size());
  SsimMeans means;
  for (std::size_t i = 0; i < w.x.samples.size(); ++i) {
    const double x = w.x.samples[i];
    const double y = w.y.samples[i];
    const double deviations = std::sqrt(w.xx.samples[i] * w.yy.samples[i]);
    const double covariance = deviations == 0 ? std::max(0.0, w.xy.samples[i]) : w.xy.samples[i];
    const double l = (2 * x * y + c1) / (x * x + y * y + c1);
    const double c = (2 * deviations + c2) / (w.xx.samples[i] + w.yy.samples[i] + c2);
    const double s = (covariance + c2 / 2) / (deviations + c2 / 2);
    means.luminance += l / count;
    means.contrast += c / count;
    means.structure += s / count;
    means.all += l * c * s / count;
  }
  return means;
}

inline double ssim(const Plane& a, const Plane& b, int factor = 0) {
  if (factor == 0) factor = int(std::lround(std::min(a.width, a.height) / 256.0));
  if (factor <= 1) return ssim_means(a, b).all;
  const Filter box{std::vector(factor, 1.0 / factor), -(factor / 2), factor, {true, true}};
  const int width = a.width / factor + a.width % 2;
  const int height = a.height / factor + a.height % 2;
  return ssim_means(box(a, width, height), box(b, width, height)).all;
}

inline double ms_ssim(Plane a, Plane b) {
  Filter low_pass = symmetric_filter({0.026727f, -0.016828f, -0.078201f, 0.266846f, 0.602914f});
  low_pass.step = 2;
  low_pass.mirror = {true, true};
  double score = 1;
  double luminance = 0;
  for (const double exponent : {0.0448, 0.2856, 0.3001, 0.2363, 0.1333}) {
    const SsimMeans means = ssim_means(a, b);
    score *= std::pow(means.contrast, exponent) * std::pow(means.structure, exponent);
    luminance = std::pow(means.luminance, exponent);
    a = low_pass(a, (a.width + 1) / 2, (a.height + 1) / 2);
    b = low_pass(b, (b.width + 1) / 2, (b.height + 1) / 2);
  }
  return score * luminance;
}

inline Filter vif_filter(int scale) {
  const std::vector<double> halves[] = {{489, 935, 1640, 2640, 3896, 5274, 6547, 7455, 7784},
                                        {1244, 3663, 7925, 12590, 14692},
                                        {3571, 16004, 26386},
                                        {10904, 43728}};
  return symmetric_filter(halves[scale], 65536);
}

inline double motion(const Plane& previous, const Plane& current) {
  const Plane change = make_plane(current.width, current.height, [&](int x, int y) {
    return previous.at(x, y) - current.at(x, y);
  });
  double sum = 0;
  const Plane blurred = vif_filter(2)(change, change.width, change.height, 8, 8);
  for (const double value : blurred.samples) sum += std::abs(value);
  return sum / double(change.samples.size());
}

inline std::array<double, 4> vif(Plane a, Plane b, double gain_limit) {
  constexpr double kNoise = 2;
  std::array<double, 4> ratios{};
  for (int scale = 0; scale < 4; ++scale) {
    if (scale != 0) {
      Filter halve = vif_filter(scale);
      halve.step = 2;
      a = halve(a, a.width / 2, a.height / 2, 8, 8);
      b = halve(b, b.width / 2, b.height / 2, 8, 8);
    }
    const Windows w(a, b, vif_filter(scale), a.width, a.height, 8);
    // libvmaf tells a flat window by moments that it rounds to 16 bits after the point.
    const Plane squares = vif_filter(scale)(product(a, a), a.width, a.height, 16, 16);
    double kept = 0;
    double offered = 0;
    for (std::size_t i = 0; i < a.samples.size(); ++i) {
      const double xx = w.xx.samples[i];
      const double yy = w.yy.samples[i];
      const double xy = w.xy.samples[i];
      const bool is_flat = squares.samples[i] - rounded(std::pow(w.x.samples[i], 2), 16) < kNoise;
      offered += is_flat ? 1 : std::log2(1 + xx / kNoise);
      if (is_flat) {
        kept += 1 - 4 * yy / (255 * 255);
      } else if (xy > 0 && yy > 0) {
        const double residual = std::max(0.0, yy - xy * xy / xx);
        kept +=
            std::log2(1 + std::pow(std::min(xy / xx, gain_limit), 2) * xx / (residual + kNoise));
      }
    }
    ratios[scale] = kept / offered;
  }
  return ratios;
}

using FrameScores = std::map<std::string, double>;

inline void add_vmaf_features(const Plane& a, const Plane& b, double gain_limit,
                              const std::string& suffix, FrameScores& scores) {
  const auto ratios = vif(a, b, gain_limit);
  const auto levels = adm(a, b, gain_limit);
  AdmLevel all;
  for (int i = 0; i < 4; ++i) {
    const std::string scale = std::to_string(i) + suffix;
    scores["integer_vif_scale" + scale] = ratios[i];
    scores["integer_adm_scale" + scale] = levels[i].restored / levels[i].reference;
    all.reference += levels[i].reference;
    all.restored += levels[i].restored;
    all.additive += levels[i].additive;
  }
  scores["integer_adm2" + suffix] = all.restored / all.reference;
  scores["integer_aim" + suffix] = all.additive / all.reference;
  scores["integer_adm3" + suffix] =
      std::max(0.0, ((all.restored - all.additive) / all.reference + 1) / 2);
}

// Each frame's scores under libvmaf's keys, with NEG's too. MS-SSIM is left out of small frames.
inline std::vector<FrameScores> score_clip(const std::vector<Picture>& reference,
                                           const std::vector<Picture>& distorted) {
  std::vector<double> motions = {0};
  for (std::size_t i = 1; i < reference.size(); ++i) {
    motions.push_back(motion(reference[i - 1].planes[0], reference[i].planes[0]));
  }
  motions.push_back(motions.back());

  std::vector<FrameScores> clip(reference.size());
  for (std::size_t i = 0; i < clip.size(); ++i) {
    const std::vector<Plane>& a = reference[i].planes;
    const std::vector<Plane>& b = distorted[i].planes;
    FrameScores& scores = clip[i];
    for (std::size_t plane = 0; plane < a.size(); ++plane) {
      scores[std::array{"psnr_y", "psnr_cb", "psnr_cr"}[plane]] =
          psnr(a[plane], b[plane], reference[i].depth);
    }
    scores["float_ssim"] = ssim(a[0], b[0]);
    if (std::min(a[0].width, a[0].height) >= 176) scores["float_ms_ssim"] = ms_ssim(a[0], b[0]);
    scores["ciede2000"] = ciede_score(reference[i], distorted[i]);
    add_vmaf_features(a[0], b[0], 100, "", scores);
    add_vmaf_features(a[0], b[0], 1, "_egl_1", scores);
    scores["VMAF_integer_feature_motion_sad_score"] = motions[i];
    scores["integer_motion2"] = std::min(motions[i], motions[i + 1]);
    scores["integer_motion3"] = i == 0 ? motions[1] : scores["integer_motion2"];
  }
  return clip;
}

}  // namespace lockstep::reference
