// A VMAF model: a support-vector regression on rescaled features.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/quality/feature.h"

namespace lockstep::quality {

struct Rescale {
  double slope = 1;
  double intercept = 0;
};

struct ModelInput {
  Feature feature;
  std::string key;  // Without the feature's suffix.
  Rescale rescale;
};

struct ScoreTransform {
  bool enabled = false;
  std::array<double, 3> polynomial = {0, 1, 0};
  bool never_lowers = false;
  bool never_raises = false;
};

struct Model {
  std::string name = "vmaf";
  std::string file;
  std::vector<ModelInput> inputs;
  double gamma = 0;
  double rho = 0;
  std::vector<double> vectors;  // For each: its weight, then a value for each input.
  Rescale rescale;
  ScoreTransform transform;
  std::optional<std::array<double, 2>> clip;
  // Where SpEED has no score, it is estimated as this times ADM's shortfall from 1.
  std::optional<double> chroma_from_luma;
  // Of a bootstrap model: the same regression, trained on resampled data.
  std::vector<Model> resamples;

  std::vector<std::string> keys() const;
  // In the order of `keys`.
  std::vector<double> predict(std::span<const double> features) const;
};

Model read_model(const std::string& path);

}  // namespace lockstep::quality
