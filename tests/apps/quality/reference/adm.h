// The detail loss measure of Li, Zhang, Ma and Ngan (2011), with libvmaf's conventions.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <numbers>

#include "apps/quality/reference/picture.h"

namespace lockstep::reference {

inline constexpr Mirror kAdmMirror = {false, true};

// Leaves the approximation in `plane`, and returns the horizontal, vertical and diagonal bands.
inline std::vector<Plane> wavelet_level(Plane& plane, int level) {
  Filter low{{15826, 27411, 7345, -4240}, -1, 2, kAdmMirror};
  Filter high{{-4240, -7345, 27411, -15826}, -1, 2, kAdmMirror};
  for (Filter* filter : {&low, &high}) {
    for (double& tap : filter->taps) tap /= 32768;
  }
  const auto band = [&](const Filter& columns, const Filter& rows) {
    return rows.down_columns(
        columns.down_columns(plane, (plane.height + 1) / 2, std::array{7, 21, 20, 18}[level]),
        (plane.width + 1) / 2, std::array{6, 21, 19, 18}[level]);
  };
  std::vector<Plane> bands = {band(high, low), band(low, high), band(high, high)};
  plane = band(low, low);
  return bands;
}

// From Watson, Yang, Solomon and Villasenor (1997): formula 9, and tables IV and V.
inline double contrast_sensitivity(int level, bool is_diagonal) {
  constexpr double kAmplitudes[4][2] = {
      {0.67234, 0.72709}, {0.41317, 0.49428}, {0.22727, 0.28688}, {0.11792, 0.15214}};
  const double pixels_a_degree = 3 * 1080 * std::numbers::pi / 180;
  const double decades =
      std::log10((2 << level) * 0.401 * (is_diagonal ? 0.534 : 1) / pixels_a_degree);
  return kAmplitudes[level][is_diagonal] / (2 * 0.495 * std::pow(10, 0.466 * decades * decades));
}

inline double restored_detail(const std::vector<Plane>& reference,
                              const std::vector<Plane>& distorted, int band, int x, int y,
                              double gain_limit) {
  // libvmaf's verdict rests on these being rounded to floats.
  const auto dot = [&](const std::vector<Plane>& a, const std::vector<Plane>& b) -> double {
    return float(a[0].at(x, y) * b[0].at(x, y) + a[1].at(x, y) * b[1].at(x, y));
  };
  const double cosine_squared = float(std::pow(std::cos(std::numbers::pi / 180), 2));
  const double along = dot(reference, distorted);
  const bool agree = along >= 0 && along * along >= cosine_squared * dot(reference, reference) *
                                                        dot(distorted, distorted);
  const double original = reference[band].at(x, y);
  const double seen = distorted[band].at(x, y);
  const double kept = original == 0 ? 0 : original * std::clamp(seen / original, 0.0, 1.0);
  return agree ? std::copysign(std::min(std::abs(kept) * gain_limit, std::abs(seen)), kept) : kept;
}

inline double masking_at(const std::vector<Plane>& masker, int x, int y) {
  double sum = 0;
  for (const Plane& band : masker) {
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx) {
        sum += band.at(kAdmMirror(x + dx, band.width), kAdmMirror(y + dy, band.height)) /
               (dx == 0 && dy == 0 ? 15 : 30);
      }
    }
  }
  return sum;
}

struct AdmSettings {
  std::function<double(int level, bool is_diagonal)> sensitivity = contrast_sensitivity;
  double noise_weight = 1.0 / 32;
};

struct AdmLevel {
  double reference = 0;
  double restored = 0;
  double additive = 0;
};

inline AdmLevel adm_level(const std::vector<Plane>& reference, const std::vector<Plane>& distorted,
                          int level, double gain_limit, const AdmSettings& settings) {
  const int width = reference[0].width;
  const int height = reference[0].height;
  std::vector<Plane> restored(3, Plane(width, height));
  std::vector<Plane> additive = restored;
  for (int band = 0; band < 3; ++band) {
    const double weight = settings.sensitivity(level, band == 2);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const double kept = restored_detail(reference, distorted, band, x, y, gain_limit);
        restored[band].at(x, y) = weight * std::abs(kept);
        additive[band].at(x, y) = weight * std::abs(distorted[band].at(x, y) - kept);
      }
    }
  }

  const int left = int(0.1 * width - 0.5);
  const int top = int(0.1 * height - 0.5);
  const double noise_floor =
      std::cbrt((width - 2 * left) * (height - 2 * top) * settings.noise_weight);
  // libvmaf rounds the square within each cube, and rounds the reference's up.
  const double step = std::ldexp(1, -std::array{30, 11, 8, 5}[level]);
  const auto masked_cube = [&](double value, double threshold) {
    const double visible = std::max(value - threshold, 0.0);
    return visible * rounded(visible * visible, std::array{25, 20, 16, 14}[level]);
  };
  AdmLevel result;
  for (int band = 0; band < 3; ++band) {
    AdmLevel cubes;
    for (int y = top; y < height - top; ++y) {
      for (int x = left; x < width - left; ++x) {
        const double original = std::abs(reference[band].at(x, y));
        cubes.reference += original * (std::floor(original * original / step) + 1) * step;
        cubes.restored += masked_cube(restored[band].at(x, y), masking_at(additive, x, y));
        cubes.additive += masked_cube(additive[band].at(x, y), masking_at(restored, x, y));
      }
    }
    result.reference +=
        settings.sensitivity(level, band == 2) * std::cbrt(cubes.reference) + noise_floor;
    result.restored += std::cbrt(cubes.restored) + noise_floor;
    result.additive += std::cbrt(cubes.additive);
  }
  return result;
}

inline std::array<AdmLevel, 4> adm(Plane reference, Plane distorted, double gain_limit,
                                   const AdmSettings& settings = {}) {
  for (Plane* plane : {&reference, &distorted}) {
    for (double& sample : plane->samples) sample -= 128;
  }
  std::array<AdmLevel, 4> levels;
  for (int level = 0; level < 4; ++level) {
    levels[level] = adm_level(wavelet_level(reference, level), wavelet_level(distorted, level),
                              level, gain_limit, settings);
  }
  return levels;
}

}  // namespace lockstep::reference
