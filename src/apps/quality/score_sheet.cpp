#include "apps/quality/score_sheet.h"

#include <algorithm>

#include "apps/quality/frame_scores.h"
#include "apps/quality/passes.h"
#include "runtime/errors.h"

namespace lockstep {
namespace quality {
namespace {

std::vector<MetricScores> predictions(const Model& model, const QualityScores& scores) {
  std::vector<const MetricScores*> sources;
  sources.reserve(model.inputs.size());
  for (const ModelInput& input : model.inputs) {
    sources.push_back(&scores[input.key + key_suffix(input.feature)]);
  }
  std::vector<MetricScores> predicted;
  for (std::string& key : model.keys()) predicted.push_back({std::move(key), {}});
  std::vector<double> features(sources.size());
  for (std::size_t frame = 0; frame < scores.frames.size(); ++frame) {
    for (std::size_t i = 0; i < sources.size(); ++i) features[i] = sources[i]->values[frame];
    const std::vector<double> values = model.predict(features);
    for (std::size_t i = 0; i < values.size(); ++i) predicted[i].values.push_back(values[i]);
  }
  return predicted;
}

void check_keys_differ(const QualityScores& scores) {
  for (const MetricScores& metric : scores.metrics) {
    if (&scores[metric.key] == &metric) continue;
    throw_error(ErrorKind::InvalidArgument,
                "two scores would have the key '{}'; ask for each feature once, and give each "
                "model a name=KEY of its own",
                metric.key);
  }
}

}  // namespace

ScoreSheet::ScoreSheet(const FrameFormat& format, const QualityOptions& options, Models models,
                       u64 first_frame)
    : format_(format), models_(std::move(models)), first_frame_(first_frame) {
  check_format(format);
  for (const Feature& feature : features_of(options, models_)) include(feature);
  if (features_.empty()) {
    throw_error(ErrorKind::InvalidArgument, "there is nothing to score; name a feature or a model");
  }
  if (!options.predict) models_.clear();
  check_keys_differ(scores());
}

std::vector<Feature> ScoreSheet::features_of(const QualityOptions& options, const Models& models) {
  std::vector<Feature> features;
  const auto add = [&](const Feature& feature) {
    if (std::ranges::find(features, feature) == features.end()) features.push_back(feature);
  };
  for (const auto& model : models) {
    for (const ModelInput& input : model->inputs) add(input.feature);
  }
  for (const std::string& description : options.features) add(parse_feature(description));
  return features;
}

void ScoreSheet::include(const Feature& feature) {
  check_frame_fits(feature, format_);
  features_.push_back(feature);
  if (feature.metric == Metric::Motion) motions_.emplace_back(feature);
  total_count_ += quality::total_count(feature, format_);
  for (std::string& key : keys_of(feature, format_)) {
    gathered_.metrics.push_back({std::move(key), {}});
  }
}

bool ScoreSheet::reads_chroma() const {
  return std::ranges::any_of(features_, quality::reads_chroma);
}

u32 ScoreSheet::earlier_frames() const {
  u32 frames = 0;
  for (const MotionSeries& motion : motions_) {
    frames = std::max(frames, motion_distance(motion.feature()));
  }
  return frames;
}

void ScoreSheet::copy_motion(std::span<const i64> from, std::span<i64> to) const {
  for (std::size_t first = 0; const Feature& feature : features_) {
    if (feature.metric == Metric::Motion) to[first] = from[first];
    first += quality::total_count(feature, format_);
  }
}

void ScoreSheet::add_frame(std::span<i64> totals, bool is_scored) {
  std::vector<double> values;
  auto motion = motions_.begin();
  for (std::size_t first = 0; const Feature& feature : features_) {
    if (feature.metric == Metric::Motion) {
      // The first frames were compared with whatever the memory held.
      if (!motion->next_has_motion()) totals[first] = 0;
      (motion++)->add(motion_of(feature, format_, &totals[first]));
    }
    if (is_scored) append_values(feature, format_, &totals[first], values);
    first += quality::total_count(feature, format_);
  }
  for (std::size_t i = 0; i < values.size(); ++i) gathered_.metrics[i].values.push_back(values[i]);
  if (is_scored) gathered_.frames.push_back(first_frame_ + frames_added_);
  ++frames_added_;
}

void ScoreSheet::append_smoothed_motion(const MotionSeries& motion, QualityScores& scores) const {
  const std::string suffix = key_suffix(motion.feature());
  MetricScores motion2{"integer_motion2" + suffix, {}};
  MetricScores motion3{"integer_motion3" + suffix, {}};
  for (const u64 frame : scores.frames) {
    motion2.values.push_back(motion.motion2(frame - first_frame_));
    motion3.values.push_back(motion.motion3(frame - first_frame_));
  }
  scores.metrics.push_back(std::move(motion2));
  scores.metrics.push_back(std::move(motion3));
}

QualityScores ScoreSheet::scores() const {
  QualityScores scores = gathered_;
  for (const MotionSeries& motion : motions_) append_smoothed_motion(motion, scores);
  for (const auto& model : models_) {
    std::ranges::move(predictions(*model, scores), std::back_inserter(scores.metrics));
  }
  return scores;
}

}  // namespace quality

const MetricScores& QualityScores::operator[](std::string_view key) const {
  const auto found = std::ranges::find(metrics, key, &MetricScores::key);
  if (found == metrics.end())
    throw_error(ErrorKind::InvalidArgument, "there is no score '{}'", key);
  return *found;
}

PooledScore MetricScores::pooled() const {
  if (values.empty()) throw_error(ErrorKind::InvalidArgument, "{} has no frames to pool", key);
  PooledScore pool{.min = values[0], .max = values[0]};
  double sum = 0;
  double reciprocals = 0;
  for (const double value : values) {
    pool.min = std::min(pool.min, value);
    pool.max = std::max(pool.max, value);
    sum += value;
    reciprocals += 1 / (value + 1);
  }
  pool.mean = sum / static_cast<double>(values.size());
  pool.harmonic_mean = static_cast<double>(values.size()) / reciprocals - 1;
  return pool;
}

}  // namespace lockstep
