// The banding index of Tandon, Afonso, Sole and Krasula (2021), with libvmaf's conventions.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>

#include "apps/quality/reference/picture.h"

namespace lockstep::reference {

struct CambiSettings {
  bool is_halved = false;
  double darkest_luminance = 0;
};

inline double bt1886_luminance(double level) {
  const double signal = (std::clamp(level, 64.0, 940.0) - 64) / (940 - 64);
  return std::pow(std::lerp(std::pow(0.01, 1 / 2.4), std::pow(300, 1 / 2.4), signal), 2.4);
}

// The last level from which a step changes the luminance by 1.9%.
inline int brightest_visible_level(int step) {
  int level = 64;
  while (bt1886_luminance(level + step) > 1.019 * bt1886_luminance(level)) ++level;
  return level - 1;
}

inline double clamped_at(const Plane& plane, int x, int y) {
  return plane.at(std::clamp(x, 0, plane.width - 1), std::clamp(y, 0, plane.height - 1));
}

template <class Visit>
void visit_window(const Plane& plane, int x, int y, int radius, Visit visit) {
  for (int j = std::max(y - radius, 0); j <= std::min(y + radius, plane.height - 1); ++j) {
    for (int i = std::max(x - radius, 0); i <= std::min(x + radius, plane.width - 1); ++i)
      visit(i, j);
  }
}

inline Plane ten_bit_levels(const Plane& luma, int depth) {
  Plane levels = make_plane(luma.width, luma.height,
                            [&](int x, int y) { return std::floor(4 * luma.at(x, y) + 0.5); });
  if (depth >= 10) return levels;
  return make_plane(luma.width, luma.height, [&](int x, int y) {
    return std::floor((levels.at(x, y) + clamped_at(levels, x + 1, y) +
                       clamped_at(levels, x, y + 1) + clamped_at(levels, x + 1, y + 1)) /
                      4);
  });
}

inline Plane smoothness_mask(const Plane& levels) {
  const double squares = std::max((levels.width / 64) * (levels.height / 64), 1);
  const double threshold = std::floor((48 + 3 * (std::ceil(std::log2(squares)) - 11)) / 2);
  return make_plane(levels.width, levels.height, [&](int x, int y) {
    int flat = 0;
    visit_window(levels, x, y, 3, [&](int i, int j) {
      flat += levels.at(i, j) == clamped_at(levels, i + 1, j) &&
              levels.at(i, j) == clamped_at(levels, i, j + 1);
    });
    return flat > threshold;
  });
}

inline Plane mode_filtered(const Plane& plane) {
  const auto mode = [](double a, double b, double c) {
    return b == c ? b : a == b || a == c ? a : std::min({a, b, c});
  };
  const auto along_row = [&](int x, int y) {
    if (x == 0 || x == plane.width - 1) return plane.at(x, y);
    return mode(plane.at(x - 1, y), plane.at(x, y), plane.at(x + 1, y));
  };
  return make_plane(plane.width, plane.height, [&](int x, int y) {
    if (y == 0 || y == plane.height - 1) return plane.at(x, y);
    return mode(along_row(x, y - 1), along_row(x, y), along_row(x, y + 1));
  });
}

inline Plane even_samples(const Plane& plane) {
  return make_plane((plane.width + 1) / 2, (plane.height + 1) / 2,
                    [&](int x, int y) { return plane.at(2 * x, 2 * y); });
}

inline Plane banding(const Plane& levels, const Plane& mask, int radius, int darkest) {
  const int brightest[] = {0, brightest_visible_level(1), brightest_visible_level(2),
                           brightest_visible_level(3), brightest_visible_level(4)};
  return make_plane(levels.width, levels.height, [&](int x, int y) {
    if (mask.at(x, y) == 0) return 0.0;
    const int level = int(levels.at(x, y));
    double counts[9] = {};
    visit_window(levels, x, y, radius, [&](int i, int j) {
      const int gap = int(levels.at(i, j)) - level;
      if (std::abs(gap) <= 4) counts[4 + gap] += mask.at(i, j);
    });
    double most = 0;
    for (int step = 1; step <= 4; ++step) {
      if (level > brightest[step] || level + 4 + step <= darkest) continue;
      const double other = std::max(counts[4 - step], counts[4 + step]);
      most = std::max(most, step * counts[4] * other / (counts[4] + other));
    }
    return most;
  });
}

inline double cambi(const Plane& luma, int depth, CambiSettings settings = {}) {
  int side = 65 * (luma.width + luma.height) / 6000;
  side = (settings.is_halved ? (side + 1) / 2 : side) | 1;
  int darkest = 64;
  while (bt1886_luminance(darkest) < settings.darkest_luminance) ++darkest;

  Plane levels = ten_bit_levels(luma, depth);
  Plane mask = smoothness_mask(levels);
  double score = 0;
  for (int scale = 0; scale < 5; ++scale) {
    if (scale > 0 || settings.is_halved) {
      levels = even_samples(levels);
      mask = even_samples(mask);
    }
    levels = mode_filtered(levels);
    std::vector<double> values =
        banding(levels, mask, side / 2, darkest == 64 ? 0 : darkest).samples;
    std::ranges::sort(values, std::greater());
    const int pooled = std::max(int(0.6 * double(values.size())), 1);
    score += (16 >> scale) * std::accumulate(values.begin(), values.begin() + pooled, 0.0) / pooled;
  }
  return score / (side * side);
}

}  // namespace lockstep::reference
