// CIEDE2000 as Sharma, Wu and Dalal (2005) state it, in degrees and doubles.
#pragma once

#include <numbers>

#include "apps/quality/reference/picture.h"

namespace lockstep::reference {

struct Lab {
  double l, a, b;
};

inline double ciede2000(Lab p, Lab q, double k_l = 1, double k_c = 1, double k_h = 1) {
  constexpr double kDegree = std::numbers::pi / 180;
  const auto cos = [](double degrees) { return std::cos(degrees * kDegree); };
  const auto sin = [](double degrees) { return std::sin(degrees * kDegree); };
  const auto vivid = [](double c) {
    return std::sqrt(std::pow(c, 7) / (std::pow(c, 7) + std::pow(25.0, 7)));
  };
  const double g = (1 - vivid((std::hypot(p.a, p.b) + std::hypot(q.a, q.b)) / 2)) / 2;
  const auto hue = [&](Lab c) {
    const double degrees = std::atan2(c.b, (1 + g) * c.a) / kDegree;
    return degrees < 0 ? degrees + 360 : degrees;
  };
  const double c1 = std::hypot((1 + g) * p.a, p.b);
  const double c2 = std::hypot((1 + g) * q.a, q.b);
  double turn = hue(q) - hue(p);
  double h = (hue(p) + hue(q)) / 2;
  // The paper's pairs include exact opposites, which rounding must not tip over.
  if (std::abs(turn) > 180 + 1e-9) {
    turn -= std::copysign(360, turn);
    h = std::fmod(h + 180, 360);
  }
  const double c = (c1 + c2) / 2;
  const double l = (p.l + q.l) / 2 - 50;
  const double t =
      1 - 0.17 * cos(h - 30) + 0.24 * cos(2 * h) + 0.32 * cos(3 * h + 6) - 0.20 * cos(4 * h - 63);
  const double rotation = -2 * vivid(c) * sin(60 * std::exp(-std::pow((h - 275) / 25, 2)));
  const double dl = (q.l - p.l) / (k_l * (1 + 0.015 * l * l / std::sqrt(20 + l * l)));
  const double dc = (c2 - c1) / (k_c * (1 + 0.045 * c));
  const double dh = 2 * std::sqrt(c1 * c2) * sin(turn / 2) / (k_h * (1 + 0.015 * c * t));
  return std::sqrt(dl * dl + dc * dc + dh * dh + rotation * dc * dh);
}

inline Lab lab_at(const Picture& picture, int column, int row) {
  const auto chroma = [&](std::size_t plane) {
    if (picture.planes.size() == 1) return 0.0;
    const Plane& samples = picture.planes[plane];
    return (samples.at(column / picture.chroma_step_x, row / picture.chroma_step_y) - 128) / 224;
  };
  const auto linear = [](double c) {
    return c > 10.0 / 255 ? std::pow((c + 0.055) / 1.055, 2.4) : c / 12.92;
  };
  const auto response = [](double c) {
    return c > 216.0 / 24389 ? std::cbrt(c) : (24389.0 / 27 * c + 16) / 116;
  };
  const double luma = (picture.planes[0].at(column, row) - 16) / 219;
  const double r = linear(luma + 1.28033 * chroma(2));
  const double g = linear(luma - 0.21482 * chroma(1) - 0.38059 * chroma(2));
  const double b = linear(luma + 2.12798 * chroma(1));
  const double x = response((0.4124564391 * r + 0.3575760776 * g + 0.1804374833 * b) / 0.95047);
  const double y = response(0.2126728514 * r + 0.7151521553 * g + 0.0721749933 * b);
  const double z = response((0.0193338956 * r + 0.1191920259 * g + 0.9503040785 * b) / 1.08883);
  return {116 * y - 16, 500 * (x - y), 200 * (y - z)};
}

inline double ciede_score(const Picture& reference, const Picture& distorted) {
  const Plane& luma = reference.planes[0];
  double sum = 0;
  for (int y = 0; y < luma.height; ++y) {
    for (int x = 0; x < luma.width; ++x) {
      sum += ciede2000(lab_at(reference, x, y), lab_at(distorted, x, y), 0.65, 1, 4);
    }
  }
  return 45 - 20 * std::log10(sum / double(luma.samples.size()));
}

}  // namespace lockstep::reference
