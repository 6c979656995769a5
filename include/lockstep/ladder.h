// Many encodes of one reference: their scores, bit rates, gates and report. docs/ladders.md has the
// details.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/quality.h"

namespace lockstep {

inline constexpr std::size_t kMaxEncodes = 100;

struct Encode {
  std::string file;
  FrameFormat format;      ///< Its own, before any cropping or conversion.
  std::uint64_t size = 0;  ///< The file's bytes; zero for a pipe.
  double bit_rate = 0;     ///< In bits a second, without other streams such as audio; 0 if unknown.
  ClipComparison comparison;
};

struct Ladder {
  std::string reference;
  std::vector<Encode> encodes;  ///< In the order given.
};

/// Gives each encode the scores that `compare_clips` would, but decodes the reference once.
Ladder compare_ladder(const Device& device, const std::string& reference_path,
                      const std::vector<std::string>& encode_paths, const QualityOptions& quality,
                      const ClipOptions& options = {});

struct RatePoint {
  double bit_rate = 0;
  double quality = 0;
};

/// The indices of the points on the rising part of the upper convex hull, by bit rate. Points with
/// no bit rate or no finite quality are left out.
std::vector<std::size_t> convex_hull(std::span<const RatePoint> points);

/// Bjontegaard's delta rate between the two convex hulls, in percent: negative if `test` needs
/// fewer bits. Throws unless each hull has two points and their qualities overlap.
double bd_rate(std::span<const RatePoint> anchor, std::span<const RatePoint> test);

/// A least score, written "KEY=VALUE" for the mean, or "KEY:POOL=VALUE", where POOL is "mean",
/// "harmonic_mean", "min", "median" or a percentile such as "p5".
class QualityGate {
 public:
  explicit QualityGate(std::string_view description);

  /// Throws if those options give no score with its key, so that a run need not be wasted.
  void check_key(const Device& device, const QualityOptions& quality) const;
  /// Says how the scores fall short, if they do. An undefined score falls short.
  std::optional<std::string> failure(const QualityScores& scores) const;

 private:
  std::string key_;
  std::string pool_;
  std::optional<double> percent_;
  double least_ = 0;
};

struct EncodeSet {
  std::string name;
  std::vector<std::size_t> encodes;  ///< Indices into the ladder's.
};

/// Each of those encodes' bit rate and mean score. CAMBI's is negated, since less is better.
std::vector<RatePoint> rate_points(const Ladder& ladder, std::span<const std::size_t> encodes,
                                   std::string_view key);

struct ReportOptions {
  /// The metrics to show; the rest are folded away. The first ranks frames and encodes.
  std::vector<std::string> keys;
  /// Each has its own hull, and a BD-rate against the first.
  std::vector<EncodeSet> sets = {};
};

/// One HTML page that needs no other file and runs no script. It reads the clips again for its
/// pictures, so `clips` must be the options that the ladder was scored with.
std::string quality_report(const Ladder& ladder, const ClipOptions& clips,
                           const ReportOptions& options);

/// The keys for a report or a summary: the models' scores, then the features that were asked for.
std::vector<std::string> headline_keys(const QualityScores& scores, const QualityOptions& quality);

}  // namespace lockstep
