// Reads libvmaf's JSON layout, which holds the regression in LIBSVM's text format.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "apps/quality/input/byte_stream.h"
#include "apps/quality/model/model.h"
#include "runtime/errors.h"

namespace lockstep::quality {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMaxModelBytes = std::size_t{16} << 20;
constexpr std::size_t kMaxInputs = 64;

[[noreturn]] void refuse(const std::string& cause) {
  throw Error(ErrorKind::InvalidArgument, cause);
}

std::optional<ModelInput> input_named(std::string_view name) {
  if (name == "Cambi_feature_cambi_score") return ModelInput{{Metric::Cambi}, "cambi", {}};
  for (const std::string& key : keys_of({Metric::Speed}, {})) {
    if (name == "Speed_chroma_feature_" + key + "_score")
      return ModelInput{{Metric::Speed}, key, {}};
  }
  constexpr std::string_view kPrefix = "VMAF_integer_feature_";
  constexpr std::string_view kSuffix = "_score";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  name.remove_prefix(kPrefix.size());
  if (!name.ends_with(kSuffix)) return std::nullopt;
  name.remove_suffix(kSuffix.size());

  const std::string key = "integer_" + std::string(name);
  if (name == "motion2" || name == "motion3") return ModelInput{{Metric::Motion}, key, {}};
  for (const Metric metric : {Metric::Adm, Metric::Vif}) {
    for (const std::string& known : keys_of({metric}, {})) {
      if (known == key) return ModelInput{{metric}, key, {}};
    }
  }
  return std::nullopt;
}

std::vector<ModelInput> read_inputs(const Json& model) {
  const Json& names = model.at("feature_names");
  if (names.empty() || names.size() > kMaxInputs) {
    refuse(fmt::format("it has {} features, not 1 to {}", names.size(), kMaxInputs));
  }
  std::vector<ModelInput> inputs;
  std::vector<std::string> missing;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto name = names.at(i).get<std::string>();
    std::optional<ModelInput> input = input_named(name);
    if (!input) {
      missing.push_back(name);
      continue;
    }
    if (model.contains("feature_opts_dicts")) {
      for (const auto& option : model.at("feature_opts_dicts").at(i).items()) {
        try {
          if (option.value().is_structured()) refuse("it is no number");
          const Json& value = option.value();
          set_option(input->feature, option.key(),
                     value.is_string() ? value.get<std::string>() : value.dump());
        } catch (const Error&) {
          missing.push_back(fmt::format("{} with {}", name, option.key()));
        }
      }
    }
    inputs.push_back(*input);
  }
  if (!missing.empty()) {
    refuse(fmt::format("it needs features that are not built here: {}", fmt::join(missing, ", ")));
  }
  return inputs;
}

double read_number(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(number)) {
    refuse(fmt::format("its regression has '{:.40}' in place of a number", text));
  }
  return number;
}

// "WEIGHT INDEX:VALUE...", where a value that is left out is zero.
void read_vector(std::span<const std::string_view> words, Model& model) {
  const std::size_t start = model.vectors.size();
  model.vectors.resize(start + 1 + model.inputs.size());
  model.vectors[start] = read_number(words[0]);
  for (const std::string_view word : words.subspan(1)) {
    const std::vector<std::string_view> parts = split(word, ':');
    const double index = read_number(parts[0]);
    if (parts.size() != 2 || index < 1 || index > static_cast<double>(model.inputs.size())) {
      refuse(fmt::format("its support vector's entry '{:.40}' fits none of its features", word));
    }
    model.vectors[start + static_cast<std::size_t>(index)] = read_number(parts[1]);
  }
}

void read_regression(const std::string& text, Model& model) {
  std::map<std::string_view, std::string_view> header;
  bool in_vectors = false;
  std::size_t vectors = 0;
  for (const std::string_view line : split(text, '\n')) {
    std::vector<std::string_view> words = split(line.substr(0, line.find('\r')), ' ');
    std::erase(words, "");
    if (words.empty()) continue;
    if (in_vectors) {
      read_vector(words, model);
      ++vectors;
    } else {
      header[words[0]] = words.back();
      in_vectors = words[0] == "SV";
    }
  }
  if (header["kernel_type"] != "rbf" || !header["svm_type"].ends_with("_svr")) {
    refuse("it is not a support-vector regression with an RBF kernel");
  }
  if (read_number(header["total_sv"]) != static_cast<double>(vectors)) {
    refuse(fmt::format("it has {} of its {} support vectors", vectors, header["total_sv"]));
  }
  model.gamma = read_number(header["gamma"]);
  model.rho = read_number(header["rho"]);
}

ScoreTransform read_transform(const Json& json) {
  if (json.contains("knots") && !json.at("knots").is_null()) {
    refuse("it needs a piecewise score transform (knots), which is not built here");
  }
  const auto is_on = [&](const char* key) {
    return json.contains(key) && (json.at(key) == "true" || json.at(key) == true);
  };
  ScoreTransform transform{.enabled = is_on("enabled"),
                           .never_lowers = is_on("out_gte_in"),
                           .never_raises = is_on("out_lte_in")};
  bool has_terms = false;
  for (std::size_t power = 0; power < transform.polynomial.size(); ++power) {
    const auto term = json.find(fmt::format("p{}", power));
    if (term == json.end() || term->is_null()) continue;
    if (!std::exchange(has_terms, true)) transform.polynomial = {};
    transform.polynomial.at(power) = term->get<double>();
  }
  return transform;
}

Model parse_model(const Json& file) {
  const Json& json = file.at("model_dict");
  Model model;
  model.inputs = read_inputs(json);
  read_regression(json.at("model").get<std::string>(), model);
  const auto norm = json.at("norm_type").get<std::string>();
  if (norm == "linear_rescale") {
    for (std::size_t i = 0; i <= model.inputs.size(); ++i) {
      (i == 0 ? model.rescale : model.inputs[i - 1].rescale) =
          Rescale{json.at("slopes").at(i).get<double>(), json.at("intercepts").at(i).get<double>()};
    }
  } else if (norm != "none") {
    refuse(fmt::format("it needs the normalisation '{}', which is not built here", norm));
  }
  if (json.contains("score_clip") && !json.at("score_clip").is_null()) {
    model.clip = {json.at("score_clip").at(0).get<double>(),
                  json.at("score_clip").at(1).get<double>()};
  }
  if (json.contains("score_transform")) {
    model.transform = read_transform(json.at("score_transform"));
  }
  if (json.contains("chroma_correction_parameter")) {
    model.chroma_from_luma = json.at("chroma_correction_parameter").get<double>();
  }
  return model;
}

// A bootstrap collection numbers its models, and the first was trained on all the data.
Model parse_collection(const Json& file) {
  Model model = parse_model(file.at("0"));
  for (std::size_t i = 1; i < file.size(); ++i) {
    Model resample = parse_model(file.at(std::to_string(i)));
    if (!std::ranges::equal(model.inputs, resample.inputs, [](const auto& a, const auto& b) {
          return a.key == b.key && a.feature == b.feature;
        })) {
      refuse(fmt::format("its model {} has other features than its first", i));
    }
    model.resamples.push_back(std::move(resample));
  }
  return model;
}

}  // namespace

Model read_model(const std::string& path) {
  ByteStream stream(path);
  std::string text(stream.peek(kMaxModelBytes + 1));
  std::string cause;
  try {
    if (text.size() > kMaxModelBytes) refuse("it is larger than the limit of 16 MiB");
    const Json file = Json::parse(text);
    return file.contains("0") ? parse_collection(file) : parse_model(file);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    cause =
        fmt::format("it is not a libvmaf JSON model ({:.120})", what.substr(what.find(']') + 2));
  } catch (const Error& error) {
    cause = error.what();
  }
  throw_error(ErrorKind::InvalidArgument,
              "{}: {}; use vmaf_v0.6.1, vmaf_v0.6.1neg or vmaf_4k_v0.6.1", path, cause);
}

}  // namespace lockstep::quality
