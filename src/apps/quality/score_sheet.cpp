#include "apps/quality/score_sheet.h"

#include <algorithm>

#include "apps/quality/frame_scores.h"
#include "apps/quality/passes.h"
#include "runtime/errors.h"

namespace lockstep {
namespace quality {
namespace {

MetricScores predictions(const Model& model, const QualityScores& scores) {
  std::vector<const MetricScores*> sources;
  sources.reserve(model.inputs.size());
  for (const ModelInput& input : model.inputs) {
    sources.push_back(&scores[input.key + key_suffix(input.feature)]);
  }
  MetricScores predicted{model.name, {}};
  std::vector<double> features(sources.size());
  for (std::size_t frame = 0; frame < scores.frames.size(); ++frame) {
    for (std::size_t i = 0; i < sources.size(); ++i) features[i] = sources[i]->values[frame];
    predicted.values.push_back(model.predict(features));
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
  for (const auto& model : models_) {
    for (const ModelInput& input : model->inputs) include(input.feature);
  }
  for (const std::string& description : options.features) include(parse_feature(description));
  if (features_.empty()) {
    throw_error(ErrorKind::InvalidArgument, "there is nothing to score; name a feature or a model");
  }
  if (!options.predict) models_.clear();
  check_keys_differ(scores());
}

void ScoreSheet::include(const Feature& feature) {
  if (std::ranges::find(features_, feature) != features_.end()) return;
  check_frame_fits(feature, format_);
  features_.push_back(feature);
  if (feature.metric == Metric::Motion) motion_total_ = total_count_;
  total_count_ += quality::total_count(feature.metric);
  for (std::string& key : keys_of(feature, format_)) {
    gathered_.metrics.push_back({std::move(key), {}});
  }
}

bool ScoreSheet::reads_chroma() const {
  return std::ranges::any_of(features_, quality::reads_chroma);
}

void ScoreSheet::add_frame(std::span<i64> totals, bool is_scored) {
  // The first frame was compared with whatever the memory held.
  if (has_motion() && motion_.empty()) totals[*motion_total_] = 0;
  if (is_scored) {
    std::vector<double> values;
    const i64* next = totals.data();
    for (const Feature& feature : features_) {
      append_values(feature, format_, next, values);
      next += quality::total_count(feature.metric);
    }
    for (std::size_t i = 0; i < values.size(); ++i)
      gathered_.metrics[i].values.push_back(values[i]);
    gathered_.frames.push_back(first_frame_ + motion_.size());
  }
  motion_.push_back(has_motion() ? motion_of(format_, &totals[*motion_total_]) : 0);
}

// motion3 differs from motion2 only in the first frame, which takes the second one's motion.
void ScoreSheet::append_smoothed_motion(QualityScores& scores) const {
  MetricScores motion2{"integer_motion2", {}};
  MetricScores motion3{"integer_motion3", {}};
  for (const u64 frame : scores.frames) {
    const std::size_t i = frame - first_frame_;
    const double next = motion_[std::min(i + 1, motion_.size() - 1)];
    motion2.values.push_back(std::min(motion_[i], next));
    motion3.values.push_back(i == 0 ? next : motion2.values.back());
  }
  scores.metrics.push_back(std::move(motion2));
  scores.metrics.push_back(std::move(motion3));
}

QualityScores ScoreSheet::scores() const {
  QualityScores scores = gathered_;
  if (has_motion()) append_smoothed_motion(scores);
  for (const auto& model : models_) scores.metrics.push_back(predictions(*model, scores));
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
