#include "apps/quality/feature.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "runtime/errors.h"

namespace lockstep::quality {
namespace {

struct MetricFacts {
  const char* name;
  const char* options;
  u32 min_side;
};

// In the order of `Metric`.
constexpr std::array<MetricFacts, 7> kMetrics = {{{"adm", "adm_enhn_gain_limit", 17},
                                                  {"motion", "none", 3},
                                                  {"vif", "vif_enhn_gain_limit", 17},
                                                  {"psnr", "enable_chroma and enable_mse", 1},
                                                  {"float_ssim", "scale", 11},
                                                  {"float_ms_ssim", "none", 176},
                                                  {"ciede", "none", 1}}};

const MetricFacts& facts_of(Metric metric) { return kMetrics.at(static_cast<std::size_t>(metric)); }

template <class Number>
Number parse_number(std::string_view option, std::string_view value, Number low, Number high) {
  Number number = 0;
  const char* end = value.data() + value.size();
  const auto parsed = std::from_chars(value.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || !(number >= low && number <= high)) {
    throw_error(ErrorKind::InvalidArgument, "{} takes a number from {} to {}, not '{}'", option,
                low, high, value);
  }
  return number;
}

std::vector<std::string> psnr_keys(const Feature& feature, const FrameFormat& format) {
  std::vector<std::string> keys;
  for (const std::string plane : {"y", "cb", "cr"}) {
    keys.push_back("psnr_" + plane);
    if (feature.with_mse) keys.push_back("mse_" + plane);
    if (!feature.psnr_of_chroma || format.chroma == Chroma::Mono) break;
  }
  return keys;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

bool parse_switch(std::string_view option, std::string_view value) {
  if (value == "true" || value == "false") return value == "true";
  throw_error(ErrorKind::InvalidArgument, "{} takes true or false, not '{}'", option, value);
}

const char* name_of(Metric metric) { return facts_of(metric).name; }

void set_option(Feature& feature, std::string_view option, std::string_view value) {
  const Metric metric = feature.metric;
  if ((metric == Metric::Adm || metric == Metric::Vif) && option == facts_of(metric).options) {
    feature.gain_limit = parse_number(option, value, 1.0, kDefaultGainLimit);
  } else if (metric == Metric::Psnr && option == "enable_chroma") {
    feature.psnr_of_chroma = parse_switch(option, value);
  } else if (metric == Metric::Psnr && option == "enable_mse") {
    feature.with_mse = parse_switch(option, value);
  } else if (metric == Metric::Ssim && option == "scale") {
    feature.ssim_factor = parse_number(option, value, 0u, 10u);
  } else {
    throw_error(ErrorKind::InvalidArgument, "the feature {} has no option '{}' here; it takes {}",
                name_of(metric), option, facts_of(metric).options);
  }
}

Feature parse_feature(std::string_view description) {
  const std::string_view name = description.substr(0, description.find('='));
  const auto* facts = std::ranges::find(kMetrics, name, &MetricFacts::name);
  if (facts == kMetrics.end()) {
    throw_error(ErrorKind::InvalidArgument,
                "there is no feature '{}'; use psnr, float_ssim, float_ms_ssim, ciede, adm, vif "
                "or motion",
                name);
  }
  Feature feature{static_cast<Metric>(facts - kMetrics.begin())};
  if (name.size() == description.size()) return feature;
  for (const std::string_view setting : split(description.substr(name.size() + 1), ':')) {
    const std::string_view option = setting.substr(0, setting.find('='));
    set_option(feature, option, setting.substr(std::min(option.size() + 1, setting.size())));
  }
  return feature;
}

std::string key_suffix(const Feature& feature) {
  if (feature.gain_limit == kDefaultGainLimit) return "";
  return fmt::format("_egl_{:g}", feature.gain_limit);
}

std::vector<std::string> keys_of(const Feature& feature, const FrameFormat& format) {
  std::vector<std::string> keys;
  switch (feature.metric) {
    case Metric::Psnr:
      return psnr_keys(feature, format);
    case Metric::Motion:
      return {"VMAF_integer_feature_motion_sad_score"};
    case Metric::Ciede:
      return {"ciede2000"};
    case Metric::Ssim:
    case Metric::MsSsim:
      return {name_of(feature.metric)};
    case Metric::Adm:
      for (const char* name : {"adm2", "aim", "adm3"}) {
        keys.push_back(fmt::format("integer_{}{}", name, key_suffix(feature)));
      }
      break;
    case Metric::Vif:
      break;
  }
  for (int scale = 0; scale < 4; ++scale) {
    keys.push_back(
        fmt::format("integer_{}_scale{}{}", name_of(feature.metric), scale, key_suffix(feature)));
  }
  return keys;
}

bool reads_chroma(const Feature& feature) {
  return feature.metric == Metric::Ciede ||
         (feature.metric == Metric::Psnr && feature.psnr_of_chroma);
}

u32 ssim_factor(const Feature& feature, const FrameFormat& format) {
  if (feature.ssim_factor != 0) return feature.ssim_factor;
  return std::max(1u, (std::min(format.width, format.height) + 128) / 256);
}

u32 shrunk_size(u32 size, u32 factor) { return factor == 1 ? size : size / factor + size % 2; }

void check_frame_fits(const Feature& feature, const FrameFormat& format) {
  const u32 needed = facts_of(feature.metric).min_side * std::max(1u, feature.ssim_factor);
  if (std::min(format.width, format.height) >= needed) return;
  throw_error(ErrorKind::InvalidArgument,
              "a frame of {}x{} is too small for {}{}, which needs {} pixels a side; choose other "
              "features",
              format.width, format.height, name_of(feature.metric),
              feature.metric <= Metric::Vif ? " (a part of VMAF)" : "", needed);
}

}  // namespace lockstep::quality
