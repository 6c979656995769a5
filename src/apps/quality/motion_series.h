// The motion scores that depend on neighbouring frames.
#pragma once

#include <vector>

#include "apps/quality/feature.h"

namespace lockstep::quality {

// How many frames before and after a frame its scores depend on.
struct MotionReach {
  u32 before = 1;
  u32 after = 1;
};

// How many frames back the reference is compared.
inline u32 motion_distance(const Feature& feature) { return feature.has_wide_window != 0 ? 2 : 1; }
MotionReach reach_of(const Feature& feature);

class MotionSeries {
 public:
  explicit MotionSeries(const Feature& feature) : feature_(feature) {}

  const Feature& feature() const { return feature_; }
  // The first frames have nothing to be compared with.
  bool next_has_motion() const { return differences_.size() >= motion_distance(feature_); }
  void add(double difference) { differences_.push_back(difference); }

  double motion2(std::size_t frame) const;
  double motion3(std::size_t frame) const;

 private:
  double motion2_or_first_difference(std::size_t frame) const;

  Feature feature_;
  std::vector<double> differences_;  // For every frame, scored or not.
};

}  // namespace lockstep::quality
