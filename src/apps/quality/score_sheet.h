// What a meter computes, and the values that it has gathered.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "apps/quality/model/model.h"

namespace lockstep::quality {

class ScoreSheet {
 public:
  using Models = std::vector<std::shared_ptr<const Model>>;

  ScoreSheet(const FrameFormat& format, const QualityOptions& options, Models models,
             u64 first_frame);

  std::span<const Feature> features() const { return features_; }
  std::size_t total_count() const { return total_count_; }
  bool has_motion() const { return motion_total_.has_value(); }
  bool reads_chroma() const;

  // The next frame's totals. Of one that is not scored, only motion is read.
  void add_frame(std::span<i64> totals, bool is_scored);
  QualityScores scores() const;

 private:
  void include(const Feature& feature);
  void append_smoothed_motion(QualityScores& scores) const;

  FrameFormat format_;
  Models models_;
  u64 first_frame_;
  std::vector<Feature> features_;
  std::size_t total_count_ = 0;
  std::optional<std::size_t> motion_total_;
  std::vector<double> motion_;  // For every frame, scored or not.
  QualityScores gathered_;
};

}  // namespace lockstep::quality
