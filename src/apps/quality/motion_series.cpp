#include "apps/quality/motion_series.h"

#include <algorithm>

namespace lockstep::quality {

MotionReach reach_of(const Feature& feature) {
  const u32 distance = motion_distance(feature);
  return {.before = 2 * distance - 1 + (feature.has_moving_average != 0 ? 1 : 0),
          .after = distance};
}

// The lesser of the next frame's difference and the one `distance` before that.
double MotionSeries::motion2(std::size_t frame) const {
  const std::size_t distance = motion_distance(feature_);
  if (frame < distance) return 0;
  if (frame + 1 == differences_.size()) return differences_[frame];
  const std::size_t earlier = frame + 1 - distance;
  const double next = differences_[frame + 1];
  return earlier < distance ? next : std::min(differences_[earlier], next);
}

double MotionSeries::motion2_or_first_difference(std::size_t frame) const {
  const std::size_t distance = motion_distance(feature_);
  if (frame >= distance) return motion2(frame);
  return distance < differences_.size() ? differences_[distance] : 0;
}

double MotionSeries::motion3(std::size_t frame) const {
  const double own = motion2_or_first_difference(frame);
  if (feature_.has_moving_average == 0 || frame == 0) return own;
  return (own + motion2_or_first_difference(frame - 1)) / 2;
}

}  // namespace lockstep::quality
