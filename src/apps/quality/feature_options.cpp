// Each feature's options: reading them, and naming them in its keys.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "apps/quality/feature.h"
#include "runtime/errors.h"

namespace lockstep::quality {
namespace {

enum class Kind { Real, Integer, Switch, Choice };

struct Option {
  Metric metric;
  std::string_view name;
  std::string_view in_key;  // Empty if keys do not show it.
  double Feature::*value;
  Kind kind;
  double low = 0;
  double high = 1;
  // A choice is stored as its number, or as its position if it is a word.
  std::string_view choices = {};
};

using enum Metric;
using enum Kind;

// A metric's are in alphabetical order, as they are in libvmaf's keys.
constexpr Option kOptions[] = {
    {Adm, "adm_csf_mode", "csf", &Feature::sensitivity_mode, Choice, 0, 0, "0 2"},
    {Adm, "adm_dlm_weight", "dlmw", &Feature::detail_loss_weight, Real},
    {Adm, "adm_enhn_gain_limit", "egl", &Feature::gain_limit, Real, 1, 100},
    {Adm, "adm_min_val", "min", &Feature::min_score, Real},
    {Adm, "adm_noise_weight", "nw", &Feature::noise_weight, Real, 1e-6, 1500},
    {Adm, "adm_norm_view_dist", "nvd", &Feature::view_distance, Real, 0.75, 24},
    {Adm, "adm_ref_display_height", "rdh", &Feature::display_lines, Integer, 1, 4320},
    {Motion, "motion_five_frame_window", "mffw", &Feature::has_wide_window, Switch},
    {Motion, "motion_max_val", "mmxv", &Feature::max_motion, Real, 0, 10000},
    {Motion, "motion_moving_average", "mma", &Feature::has_moving_average, Switch},
    {Vif, "vif_enhn_gain_limit", "egl", &Feature::gain_limit, Real, 1, 100},
    {Psnr, "enable_chroma", "", &Feature::psnr_of_chroma, Switch},
    {Psnr, "enable_mse", "", &Feature::with_mse, Switch},
    {Ssim, "scale", "", &Feature::ssim_factor, Integer, 0, 10},
    {Cambi, "cambi_high_res_speedup", "hrs", &Feature::halved_from_lines, Choice, 0, 0,
     "0 1080 1440 2160"},
    {Cambi, "cambi_max_val", "cmxv", &Feature::max_score, Real, 0, 1000},
    {Cambi, "cambi_vis_lum_threshold", "vlt", &Feature::darkest_luminance, Real, 0, 300},
    {Cambi, "enc_bitdepth", "encbd", &Feature::encoded_depth, Integer, 6, 16},
    {Speed, "speed_kernelscale", "ks", &Feature::kernel_scale, Real, 1, 1},
    {Speed, "speed_max_val", "mxv", &Feature::max_score, Real, 0, 1000},
    {Speed, "speed_nn_floor", "nnf", &Feature::neural_noise_floor, Real},
    {Speed, "speed_prescale", "ps", &Feature::prescale, Real, 0.1, 1},
    {Speed, "speed_prescale_method", "psm", &Feature::prescale_is_bilinear, Choice, 0, 0,
     "nearest bilinear"},
    {Speed, "speed_sigma_nn", "snn", &Feature::neural_noise, Real, 0.1, 2},
    {Speed, "speed_weight_var_mode", "wvm", &Feature::weighting_mode, Integer, 0, 6},
};

bool takes_words(const Option& option) { return option.kind == Choice && option.choices[0] > '9'; }

double parse_value(const Option& option, std::string_view text) {
  if (option.kind == Switch) return parse_switch(option.name, text) ? 1 : 0;
  double number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (option.kind == Choice) {
    const std::vector<std::string_view> choices = split(option.choices, ' ');
    const auto chosen = std::ranges::find(choices, text);
    if (chosen == choices.end()) {
      throw_error(ErrorKind::InvalidArgument, "{} takes {}, not '{}'", option.name,
                  fmt::join(choices, " or "), text);
    }
    return takes_words(option) ? static_cast<double>(chosen - choices.begin()) : number;
  }
  if (parsed.ec != std::errc() || parsed.ptr != end ||
      !(number >= option.low && number <= option.high) ||
      (option.kind == Integer && number != std::floor(number))) {
    throw_error(ErrorKind::InvalidArgument, "{} takes a number from {} to {}, not '{}'",
                option.name, option.low, option.high, text);
  }
  return number;
}

}  // namespace

void set_option(Feature& feature, std::string_view name, std::string_view value) {
  std::vector<std::string_view> known;
  for (const Option& option : kOptions) {
    if (option.metric != feature.metric) continue;
    if (option.name == name) {
      feature.*option.value = parse_value(option, value);
      return;
    }
    known.push_back(option.name);
  }
  if (known.empty()) known.emplace_back("none");
  throw_error(ErrorKind::InvalidArgument, "the feature {} has no option '{}' here; it takes {}",
              name_of(feature.metric), name, fmt::join(known, known.size() == 2 ? " and " : ", "));
}

std::string key_suffix(const Feature& feature) {
  const Feature plain{feature.metric};
  std::string suffix;
  for (const Option& option : kOptions) {
    const double value = feature.*option.value;
    if (option.metric != feature.metric || option.in_key.empty() || value == plain.*option.value) {
      continue;
    }
    suffix += fmt::format("_{}", option.in_key);
    if (takes_words(option)) {
      suffix += fmt::format("_{}", split(option.choices, ' ').at(static_cast<std::size_t>(value)));
    } else if (option.kind != Switch) {
      suffix += fmt::format("_{:g}", value);
    }
  }
  return suffix;
}

}  // namespace lockstep::quality
