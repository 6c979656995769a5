// What a meter computes, and the values that it has gathered.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "apps/quality/model/model.h"
#include "apps/quality/motion_series.h"

namespace lockstep::quality {

class ScoreSheet {
 public:
  using Models = std::vector<std::shared_ptr<const Model>>;

  ScoreSheet(const FrameFormat& format, const QualityOptions& options, Models models,
             u64 first_frame);

  // Each once: the models' in their order, and then those that were asked for.
  static std::vector<Feature> features_of(const QualityOptions& options, const Models& models);

  std::span<const Feature> features() const { return features_; }
  std::size_t total_count() const { return total_count_; }
  u64 frames_added() const { return frames_added_; }
  bool has_motion() const { return !motions_.empty(); }
  // How many earlier reference frames must be kept.
  u32 earlier_frames() const;
  bool reads_chroma() const;

  // Between two sets of a frame's totals.
  void copy_motion(std::span<const i64> from, std::span<i64> to) const;
  // The next frame's totals. Of one that is not scored, only motion is read.
  void add_frame(std::span<i64> totals, bool is_scored);
  QualityScores scores() const;

 private:
  void include(const Feature& feature);
  void append_smoothed_motion(const MotionSeries& motion, QualityScores& scores) const;

  FrameFormat format_;
  Models models_;
  u64 first_frame_;
  u64 frames_added_ = 0;
  std::vector<Feature> features_;
  std::size_t total_count_ = 0;
  std::vector<MotionSeries> motions_;
  QualityScores gathered_;
};

}  // namespace lockstep::quality
