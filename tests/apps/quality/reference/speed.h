// SpEED (Bampis, Gupta, Soundararajan and Bovik, 2017) on one plane, with libvmaf's conventions.
#pragma once

#include <array>
#include <numbers>
#include <numeric>

#include "apps/quality/reference/picture.h"

namespace lockstep::reference {

struct SpeedSettings {
  double prescale = 1;
  bool is_bilinear = false;
  double noise = 0.29;
  double noise_floor = 0;
  double distorted_share = 1;  // In the variance that weighs the distorted block.
};

inline Filter gaussian_filter(int radius, double sigma) {
  Filter filter{{}, -radius};
  for (int k = -radius; k <= radius; ++k)
    filter.taps.push_back(std::exp(-k * k / (2 * sigma * sigma)));
  const double sum = std::accumulate(filter.taps.begin(), filter.taps.end(), 0.0);
  for (double& tap : filter.taps) tap /= sum;
  return filter;
}

inline Plane prescaled(const Plane& plane, const SpeedSettings& settings) {
  const int width = int(std::lround(plane.width * settings.prescale));
  const int height = int(std::lround(plane.height * settings.prescale));
  const float across = float(plane.width) / float(width);
  const float down = float(plane.height) / float(height);
  return make_plane(width, height, [&](int x, int y) {
    if (!settings.is_bilinear) return plane.at(int(float(x) * across), int(float(y) * down));
    const double u = (x + 0.5) * across - 0.5;
    const double v = (y + 0.5) * down - 0.5;
    const auto along_row = [&](double row) {
      return std::lerp(plane.at(int(u), int(row)), plane.at(int(std::ceil(u)), int(row)),
                       u - int(u));
    };
    return std::lerp(along_row(v), along_row(std::ceil(v)), v - int(v));
  });
}

// By Jacobi's rotations. It leaves the eigenvalues on the diagonal, and returns the vectors as
// rows.
inline Plane diagonalise(Plane& m) {
  Plane vectors = make_plane(m.width, m.height, [](int x, int y) { return x == y; });
  for (int sweep = 0; sweep < 12; ++sweep) {
    for (int p = 0; p < m.width; ++p) {
      for (int q = 0; q < p; ++q) {
        if (m.at(p, q) == 0) continue;
        const double angle = std::atan(2 * m.at(p, q) / (m.at(q, q) - m.at(p, p))) / 2;
        const auto rotate = [c = std::cos(angle), s = std::sin(angle)](double& a, double& b) {
          std::tie(a, b) = std::pair(c * a - s * b, s * a + c * b);
        };
        for (int i = 0; i < m.width; ++i) rotate(m.at(i, p), m.at(i, q));
        for (int i = 0; i < m.width; ++i) rotate(m.at(p, i), m.at(q, i));
        for (int i = 0; i < m.width; ++i) rotate(vectors.at(i, p), vectors.at(i, q));
      }
    }
  }
  return vectors;
}

struct SpeedBlock {
  double variance = 0;
  double entropy = 0;
};

inline double gaussian_entropy(double variance) {
  return std::log2(2 * std::numbers::pi * std::numbers::e * variance);
}

// Empty if the covariance is singular.
inline std::vector<SpeedBlock> speed_blocks(const Plane& full, const SpeedSettings& settings) {
  Filter shrink = gaussian_filter(4, 3.6);
  shrink.step = 16;
  const Plane scaled = prescaled(full, settings);
  const Plane small = shrink(scaled, scaled.width / 16, scaled.height / 16);
  const Plane mean = gaussian_filter(1, 0.6)(small, small.width, small.height);
  const Plane details = make_plane(small.width / 5 * 5, small.height / 5 * 5,
                                   [&](int x, int y) { return small.at(x, y) - mean.at(x, y); });
  const auto average = [&](auto value) {
    const Plane all = make_plane(details.width - 4, details.height - 4, value);
    return std::accumulate(all.samples.begin(), all.samples.end(), 0.0) /
           double(all.samples.size());
  };
  const auto sample = [&](int x, int y, int i) { return details.at(x + i % 5, y + i / 5); };
  Plane covariance = make_plane(25, 25, [&](int a, int b) {
    return average([&](int x, int y) { return sample(x, y, a) * sample(x, y, b); }) -
           average([&](int x, int y) { return sample(x, y, a); }) *
               average([&](int x, int y) { return sample(x, y, b); });
  });
  const Plane vectors = diagonalise(covariance);

  std::vector<SpeedBlock> blocks;
  for (int y = 0; y < details.height; y += 5) {
    for (int x = 0; x < details.width; x += 5) {
      SpeedBlock& block = blocks.emplace_back();
      for (int k = 0; k < 25; ++k) {
        if (covariance.at(k, k) < 1e-6) return {};
        double along = 0;
        for (int i = 0; i < 25; ++i) along += vectors.at(i, k) * sample(x, y, i);
        block.variance += along * along / covariance.at(k, k) / 25;
      }
      for (int k = 0; k < 25; ++k) {
        block.entropy += gaussian_entropy(covariance.at(k, k) * block.variance + settings.noise);
      }
    }
  }
  return blocks;
}

inline double speed(const Plane& reference, const Plane& distorted, const SpeedSettings& settings) {
  const std::vector<SpeedBlock> a = speed_blocks(reference, settings);
  const std::vector<SpeedBlock> b = speed_blocks(distorted, settings);
  if (a.empty() || b.empty()) return 0;
  const double least_visible = 25 * gaussian_entropy((1 + settings.noise_floor) * settings.noise);
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i].entropy < least_visible && b[i].entropy < least_visible) continue;
    const double mixed = std::lerp(a[i].variance, b[i].variance, settings.distorted_share);
    sum +=
        std::abs(a[i].entropy * std::log2(1 + a[i].variance) - b[i].entropy * std::log2(1 + mixed));
  }
  return sum / double(a.size());
}

}  // namespace lockstep::reference
