// Generated clips for the quality tests, and how scores are compared.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <bit>
#include <fstream>
#include <random>

#include "apps/quality/reference/quality.h"
#include "lockstep/quality.h"

namespace lockstep::testing {

using Frame = std::vector<std::uint8_t>;

struct ClipPair {
  FrameFormat format;
  std::vector<Frame> reference = {};
  std::vector<Frame> distorted = {};
};

// `sample(x, y, plane)` is on the 16-bit scale. Chroma planes are drawn as rows of the luma's
// width.
template <class Sample>
Frame draw_frame(const FrameFormat& format, Sample sample) {
  const std::size_t bytes = format.bit_depth > 8 ? 2 : 1;
  const std::size_t luma = std::size_t{format.width} * format.height;
  Frame frame;
  for (std::size_t i = 0; i < format.frame_bytes() / bytes; ++i) {
    const int value =
        std::clamp(sample(int(i % format.width), int(i / format.width), i >= luma), 0, 65535) >>
        (16 - format.bit_depth);
    frame.push_back(std::uint8_t(value));
    if (bytes == 2) frame.push_back(std::uint8_t(value >> 8));
  }
  return frame;
}

// Moving ramps, edges, texture and a flat patch. The distortion has noise, a shift and more
// contrast. It is all in integers, so that a seed gives the same clip on any machine.
inline ClipPair generated_clips(const FrameFormat& format, int frames, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto noise = [&](int size) { return int(random() % (2 * size + 1)) - size; };
  const auto scene = [](int x, int y) {
    if (x % 64 > 44 && y % 48 > 28) return 52000;
    return 9000 + std::abs(x * 700 % 40000 - 20000) + std::abs((x + 3 * y) * 450 % 24000 - 12000) +
           (x / 9 + y / 7) % 2 * 9000 + (y % 40 < 15 ? (x * x + 7 * y * y) % 23 * 400 : 0);
  };
  ClipPair clips{format};
  for (int i = 0; i < frames; ++i) {
    const int pan = i * (i % 3 + 1);
    clips.reference.push_back(
        draw_frame(format, [&](int x, int y, bool) { return scene(x + pan, y + i) + noise(200); }));
    clips.distorted.push_back(draw_frame(format, [&](int x, int y, bool is_chroma) {
      const int blend = (3 * scene(x + pan, y + i) + scene(x + pan + 1, y + i)) / 4;
      return (y % 32 < 16 ? blend : blend * 9 / 8 - 4000) + noise(is_chroma ? 2500 : 900);
    }));
  }
  return clips;
}

inline QualityOptions every_feature(const FrameFormat& format) {
  QualityOptions options{.features = {"adm", "motion", "vif", "psnr", "float_ssim", "ciede",
                                      "adm=adm_enhn_gain_limit=1", "vif=vif_enhn_gain_limit=1"}};
  if (std::min(format.width, format.height) >= 176) options.features.emplace_back("float_ms_ssim");
  return options;
}

inline QualityScores measure(const Device& device, const ClipPair& clips,
                             const QualityOptions& options) {
  QualityMeter meter(device, clips.format, options);
  for (std::size_t i = 0; i < clips.reference.size(); ++i) {
    meter.add(clips.reference[i], clips.distorted[i]);
  }
  return meter.scores();
}

// A pair of clips as raw YUV, until it is destroyed.
class ClipFiles {
 public:
  explicit ClipFiles(const ClipPair& clips) : format_(clips.format) {
    for (const auto& [path, frames] :
         {std::pair{first_, &clips.reference}, {second_, &clips.distorted}}) {
      std::ofstream file(path, std::ios::binary);
      for (const Frame& frame : *frames) std::ranges::copy(frame, std::ostreambuf_iterator(file));
    }
  }
  ~ClipFiles() {
    std::remove(first_.c_str());
    std::remove(second_.c_str());
  }

  QualityScores compare(const Device& device, const QualityOptions& quality,
                        ClipOptions options = {}) const {
    options.raw_format = format_;
    return compare_clips(device, first_, second_, quality, options).scores;
  }

 private:
  FrameFormat format_;
  std::string first_ = ::testing::TempDir() + "lockstep-clip-" + std::to_string(getpid()) + ".yuv";
  std::string second_ = first_ + ".yuv";
};

inline std::vector<reference::FrameScores> reference_scores(const ClipPair& clips) {
  std::vector<reference::Picture> first;
  std::vector<reference::Picture> second;
  for (std::size_t i = 0; i < clips.reference.size(); ++i) {
    first.emplace_back(clips.format, clips.reference[i]);
    second.emplace_back(clips.format, clips.distorted[i]);
  }
  return reference::score_clip(first, second);
}

// What docs/quality.md promises against libvmaf.
inline double tolerance_of(std::string_view key) {
  const std::pair<std::string_view, double> tolerances[] = {
      {"vif", 1e-3}, {"adm_scale", 2e-3}, {"ssim", 5e-5}, {"ciede", 1e-3}, {"psnr", 1e-5}};
  for (const auto& [part, tolerance] : tolerances) {
    if (key.find(part) != std::string_view::npos) return tolerance;
  }
  return 2e-4;
}

inline void expect_close(double actual, double expected, const std::string& key) {
  if (std::isnan(expected)) {
    EXPECT_TRUE(std::isnan(actual)) << key;
  } else if (actual != expected) {
    EXPECT_NEAR(actual, expected, tolerance_of(key)) << key;
  }
}

inline ::testing::AssertionResult same_bits(const QualityScores& a, const QualityScores& b) {
  if (a.frames != b.frames || a.metrics.size() != b.metrics.size()) {
    return ::testing::AssertionFailure() << "the frames or the metrics differ";
  }
  for (const MetricScores& metric : a.metrics) {
    for (std::size_t i = 0; i < a.frames.size(); ++i) {
      const double other = b[metric.key].values[i];
      if (std::bit_cast<std::uint64_t>(metric.values[i]) != std::bit_cast<std::uint64_t>(other)) {
        return ::testing::AssertionFailure() << metric.key << " of frame " << a.frames[i]
                                             << " differs by " << metric.values[i] - other;
      }
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace lockstep::testing
