// Each 5x5 block of details is modelled as a Gaussian vector with the plane's covariance K, times a
// variance s of its own, plus neural noise. The score compares the two frames' entropies by block.
#include "apps/quality/speed.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <optional>

#include "apps/quality/exact_math.h"

namespace lockstep::quality {
namespace {

using kernels::kBlockSamples;
using kernels::kBlockSide;

using Vector = std::array<double, kBlockSamples>;
using Matrix = std::array<Vector, kBlockSamples>;

constexpr double kLeastEigenvalue = 1e-6;
constexpr double kGaussianEntropyFactor = 2 * std::numbers::pi * std::numbers::e;

double log2_of(double x) { return exact_log(x) * std::numbers::log2e; }

kernels::SpeedAxis axis_of(u32 size, double prescale) {
  const auto prescaled = static_cast<u32>(std::floor(size * prescale + 0.5));
  return {size, prescaled, prescaled / kernels::kSpeedShrink,
          static_cast<float>(size) / static_cast<float>(std::max(prescaled, 1u))};
}

Matrix covariance_of(const i64* totals, const SpeedGeometry& geometry) {
  const double positions =
      (geometry.width - (kBlockSide - 1)) * (geometry.height - (kBlockSide - 1));
  const double unit = 1.0 / geometry.units;
  const auto mean = [&](u32 lower, u32 higher) {
    return static_cast<double>(totals[kernels::pair_total(lower, higher)]) / positions;
  };
  Vector means;
  Matrix covariance;
  for (u32 b = 0; b < kBlockSamples; ++b) {
    means[b] = mean(b, kBlockSamples);
    for (u32 a = 0; a <= b; ++a) {
      covariance[a][b] = covariance[b][a] = (mean(a, b) - means[a] * means[b]) * unit * unit;
    }
  }
  return covariance;
}

// It has the eigenvalues of the matrix that it came from, which are never needed one by one.
struct Tridiagonal {
  // By Householder's reflections.
  explicit Tridiagonal(Matrix m) {
    for (u32 k = 0; k < kBlockSamples; ++k) {
      diagonal[k] = m[k][k];
      for (u32 i = k + 1; i < kBlockSamples; ++i) squared_beside[k] += m[k][i] * m[k][i];
      if (k + 2 < kBlockSamples && squared_beside[k] > 0) reflect(m, k);
    }
  }

  void reflect(Matrix& m, u32 k) const {
    Vector normal = m[k];
    const double length = std::copysign(std::sqrt(squared_beside[k]), normal[k + 1]);
    normal[k + 1] += length;
    const double scale = 1 / (length * normal[k + 1]);
    Vector image{};
    for (u32 i = k + 1; i < kBlockSamples; ++i) {
      for (u32 j = k + 1; j < kBlockSamples; ++j) image[j] += m[i][j] * (normal[i] * scale);
    }
    double along = 0;
    for (u32 i = k + 1; i < kBlockSamples; ++i) along += image[i] * normal[i];
    for (u32 i = k + 1; i < kBlockSamples; ++i) image[i] -= along * scale / 2 * normal[i];
    for (u32 i = k + 1; i < kBlockSamples; ++i) {
      for (u32 j = k + 1; j < kBlockSamples; ++j) {
        m[i][j] -= normal[i] * image[j] + image[i] * normal[j];
      }
    }
  }

  // The product of scale * eigenvalue + shift, or nothing if a factor is not positive.
  std::optional<double> determinant(double scale, double shift) const {
    double before = 1;
    double minor = scale * diagonal[0] + shift;
    for (u32 k = 1; k < kBlockSamples && minor > 0; ++k) {
      const double coupling = scale * scale * squared_beside[k - 1] * before;
      before = minor;
      minor = (scale * diagonal[k] + shift) * minor - coupling;
    }
    return minor > 0 ? std::optional(minor) : std::nullopt;
  }

  Vector diagonal{};
  Vector squared_beside{};
};

// K = L D L', in place: row k is left with D's entry, and after it column k of L.
void factorise(Matrix& m) {
  for (u32 k = 0; k < kBlockSamples; ++k) {
    for (u32 i = k + 1; i < kBlockSamples; ++i) {
      const double ratio = m[k][i] / m[k][k];
      for (u32 j = i; j < kBlockSamples; ++j) m[i][j] -= ratio * m[k][j];
      m[k][i] = ratio;
    }
  }
}

struct Block {
  double variance;
  double entropy;
};

// Empty if the covariance is singular, as it is for a flat or a small plane.
std::vector<Block> blocks_of(const i64* totals, u32 plane, const SpeedGeometry& geometry,
                             double noise) {
  Matrix covariance = covariance_of(totals + plane * kernels::kSpeedTotals, geometry);
  const Tridiagonal spectrum(covariance);
  if (!spectrum.determinant(1, -kLeastEigenvalue)) return {};
  factorise(covariance);

  std::vector<i32> details(std::size_t{geometry.width} * geometry.height);
  const std::size_t bytes = sizeof(i32) * details.size();
  const i64* all_details = totals + kernels::kSpeedPlanes * kernels::kSpeedTotals;
  std::memcpy(details.data(), reinterpret_cast<const std::byte*>(all_details) + plane * bytes,
              bytes);

  // The variance is x' K^-1 x / 25, solved for all the blocks side by side.
  const std::size_t count = details.size() / kBlockSamples;
  std::vector<double> samples(details.size());
  for (u32 y = 0; y < geometry.height; ++y) {
    for (u32 x = 0; x < geometry.width; ++x) {
      const u32 block = y / kBlockSide * (geometry.width / kBlockSide) + x / kBlockSide;
      samples[(y % kBlockSide * kBlockSide + x % kBlockSide) * count + block] =
          details[y * geometry.width + x] * (1.0 / geometry.units);
    }
  }
  std::vector<Block> blocks(count);
  for (u32 k = 0; k < kBlockSamples; ++k) {
    const double* solved = &samples[k * count];
    const double weight = 1 / (covariance[k][k] * kBlockSamples);
    for (std::size_t b = 0; b < count; ++b) blocks[b].variance += solved[b] * solved[b] * weight;
    for (u32 i = k + 1; i < kBlockSamples; ++i) {
      const double ratio = covariance[k][i];
      for (std::size_t b = 0; b < count; ++b) samples[i * count + b] -= ratio * solved[b];
    }
  }
  const double constant = kBlockSamples * log2_of(kGaussianEntropyFactor);
  for (Block& block : blocks) {
    // Dividing through keeps the determinant of any block within a double's range.
    const double divisor = 1 + block.variance;
    const auto determinant = spectrum.determinant(block.variance / divisor, noise / divisor);
    block.entropy = log2_of(determinant.value_or(1)) + kBlockSamples * log2_of(divisor) + constant;
  }
  return blocks;
}

std::optional<double> channel_score(const Feature& feature, const SpeedGeometry& geometry,
                                    const i64* totals, u32 channel) {
  const std::vector<Block> reference =
      blocks_of(totals, 2 * channel, geometry, feature.neural_noise);
  const std::vector<Block> distorted =
      blocks_of(totals, 2 * channel + 1, geometry, feature.neural_noise);
  if (reference.empty() || distorted.empty()) return std::nullopt;

  // By mode, the distorted block's share in the variance that weighs each frame's entropy.
  constexpr std::array<std::array<double, 2>, 7> kShares = {
      {{0, 1}, {0, 0}, {1, 1}, {0.5, 0.5}, {0, 0.5}, {0, 0.25}, {0, 0.75}}};
  const auto shares = kShares.at(static_cast<std::size_t>(feature.weighting_mode));
  const double least_visible =
      kBlockSamples *
      log2_of((1 + feature.neural_noise_floor) * feature.neural_noise * kGaussianEntropyFactor);
  double sum = 0;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    const Block& a = reference[i];
    const Block& b = distorted[i];
    if (std::max(a.entropy, b.entropy) < least_visible) continue;
    // libvmaf rounds an unmixed variance to a float. So equal planes score just above zero, and a
    // model does not take them for planes that have no score.
    const auto weight = [&](double share) {
      const double gain = 1 + ((1 - share) * a.variance + share * b.variance);
      return log2_of(share == 0 || share == 1 ? static_cast<float>(gain) : gain);
    };
    sum += std::abs(a.entropy * weight(shares[0]) - b.entropy * weight(shares[1]));
  }
  return sum / static_cast<double>(reference.size());
}

}  // namespace

SpeedGeometry::SpeedGeometry(const Feature& feature, const FrameFormat& format) {
  const FrameLayout layout(format);
  const bool has_chroma = layout.chroma_samples != 0;
  across = axis_of(has_chroma ? format.width >> layout.shift_x : 0, feature.prescale);
  down = axis_of(has_chroma ? format.height >> layout.shift_y : 0, feature.prescale);
  width = across.shrunk_size / kBlockSide * kBlockSide;
  height = down.shrunk_size / kBlockSide * kBlockSide;
  units = width * height <= 65536 ? 65536 : 16384;
}

std::array<double, 3> speed_of(const Feature& feature, const FrameFormat& format,
                               const i64* totals) {
  if (format.chroma == Chroma::Mono) return {};
  const SpeedGeometry geometry(feature, format);
  const std::optional<double> u = channel_score(feature, geometry, totals, 0);
  const std::optional<double> v = channel_score(feature, geometry, totals, 1);
  std::array scores = {u.value_or(0), v.value_or(0),
                       (u.value_or(0) + v.value_or(0)) / (u && v ? 2 : 1)};
  for (double& score : scores) score = std::min(score, feature.max_score);
  return scores;
}

}  // namespace lockstep::quality
