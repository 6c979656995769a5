// A model's scores for one frame's features.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/quality/exact_math.h"
#include "apps/quality/model/model.h"

namespace lockstep::quality {
namespace {

double input_value(const Model& model, std::span<const double> features, std::size_t i) {
  if (!model.chroma_from_luma || model.inputs[i].feature.metric != Metric::Speed ||
      features[i] != 0) {
    return features[i];
  }
  const auto luma = std::ranges::find(model.inputs, "integer_adm3", &ModelInput::key);
  if (luma == model.inputs.end()) return 0;
  return *model.chroma_from_luma * (1 - features[luma - model.inputs.begin()]);
}

double regression(const Model& model, std::span<const double> features) {
  std::vector<double> point(features.size());
  for (std::size_t i = 0; i < point.size(); ++i) {
    const Rescale& rescale = model.inputs[i].rescale;
    point[i] = input_value(model, features, i) * rescale.slope + rescale.intercept;
  }
  double sum = 0;
  for (std::size_t start = 0; start < model.vectors.size(); start += 1 + point.size()) {
    double distance = 0;
    for (std::size_t i = 0; i < point.size(); ++i) {
      const double gap = point[i] - model.vectors[start + 1 + i];
      distance += gap * gap;
    }
    sum += model.vectors[start] * exact_exp(-model.gamma * distance);
  }
  return (sum - model.rho - model.rescale.intercept) / model.rescale.slope;
}

double transformed_and_clipped(const Model& model, double plain) {
  double score = plain;
  if (model.transform.enabled) {
    const auto& terms = model.transform.polynomial;
    score = terms[0] + terms[1] * plain + terms[2] * plain * plain;
    if (model.transform.never_raises) score = std::min(score, plain);
    if (model.transform.never_lowers) score = std::max(score, plain);
  }
  return model.clip ? std::min(std::max(score, (*model.clip)[0]), (*model.clip)[1]) : score;
}

double interpolated_percentile(const std::vector<double>& sorted, double percent) {
  const double rank = percent * static_cast<double>(sorted.size() - 1) / 100;
  const double below = sorted[static_cast<std::size_t>(rank)];
  const double above = sorted[static_cast<std::size_t>(std::ceil(rank))];
  return below + (above - below) * (rank - std::floor(rank));
}

// The statistics are of the plain scores, and are then carried through the transform and the clip.
void append_spread(const Model& model, std::vector<double> plain, std::vector<double>& scores) {
  const auto count = static_cast<double>(plain.size());
  const double mean = std::accumulate(plain.begin(), plain.end(), 0.0) / count;
  double squares = 0;
  for (const double score : plain) squares += (score - mean) * (score - mean);
  std::ranges::sort(plain);
  const auto finish = [&](double score) { return transformed_and_clipped(model, score); };
  constexpr double kStep = 0.01;
  const double slope = (finish(mean + kStep) - finish(mean - kStep)) / (2 * kStep);
  scores.insert(scores.end(), {finish(mean), std::sqrt(squares / count) * slope,
                               finish(interpolated_percentile(plain, 2.5)),
                               finish(interpolated_percentile(plain, 97.5))});
}

}  // namespace

std::vector<std::string> Model::keys() const {
  std::vector<std::string> all = {name};
  if (resamples.empty()) return all;
  for (std::size_t i = 1; i <= resamples.size(); ++i)
    all.push_back(fmt::format("{}_{:04}", name, i));
  for (const char* ending : {"_bagging", "_stddev", "_ci_p95_lo", "_ci_p95_hi"}) {
    all.push_back(name + ending);
  }
  return all;
}

std::vector<double> Model::predict(std::span<const double> features) const {
  std::vector<double> scores = {transformed_and_clipped(*this, regression(*this, features))};
  if (resamples.empty()) return scores;
  std::vector<double> plain;
  for (const Model& resample : resamples) {
    plain.push_back(regression(resample, features));
    scores.push_back(transformed_and_clipped(*this, plain.back()));
  }
  append_spread(*this, std::move(plain), scores);
  return scores;
}

}  // namespace lockstep::quality
