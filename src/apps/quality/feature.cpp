#include "apps/quality/feature.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "apps/quality/adm_sensitivity.h"
#include "apps/quality/cambi.h"
#include "apps/quality/kernels/cambi_args.h"
#include "apps/quality/speed.h"
#include "runtime/errors.h"

namespace lockstep::quality {
namespace {

struct MetricFacts {
  const char* name;
  u32 min_side;
};

// In the order of `Metric`.
constexpr std::array<MetricFacts, 9> kMetrics = {{{"adm", 17},
                                                  {"motion", 3},
                                                  {"vif", 17},
                                                  {"psnr", 1},
                                                  {"float_ssim", 11},
                                                  {"float_ms_ssim", 176},
                                                  {"ciede", 1},
                                                  {"cambi", 1},
                                                  {"speed_chroma", 1}}};

const MetricFacts& facts_of(Metric metric) { return kMetrics.at(static_cast<std::size_t>(metric)); }

std::vector<std::string> psnr_keys(const Feature& feature, const FrameFormat& format) {
  std::vector<std::string> keys;
  for (const std::string plane : {"y", "cb", "cr"}) {
    keys.push_back("psnr_" + plane);
    if (feature.with_mse != 0) keys.push_back("mse_" + plane);
    if (feature.psnr_of_chroma == 0 || format.chroma == Chroma::Mono) break;
  }
  return keys;
}

void check_cambi_fits(const Feature& feature, const FrameFormat& format) {
  constexpr u32 kLeastLongerSide = 216;
  if (std::max(format.width, format.height) < kLeastLongerSide) {
    throw_error(ErrorKind::InvalidArgument,
                "a frame of {}x{} is too small for cambi (a part of VMAF v1), which needs {} "
                "pixels on one side; choose other features or another model",
                format.width, format.height, kLeastLongerSide);
  }
  if (CambiGeometry(feature, format).radius <= kernels::kMaxCambiRadius) return;
  throw_error(ErrorKind::Capacity,
              "a frame of {}x{} is past cambi's limit: its sides may add up to 6830, or to 13569 "
              "with cambi_high_res_speedup=1080",
              format.width, format.height);
}

void check_speed_fits(const Feature& feature, const FrameFormat& format) {
  const SpeedGeometry geometry(feature, format);
  if (format.chroma == Chroma::Mono || geometry.width * geometry.height != 0) return;
  throw_error(ErrorKind::InvalidArgument,
              "a frame of {} is too small for speed_chroma (a part of VMAF v1), which needs {:.0f} "
              "chroma samples a side; choose other features or another model",
              format.description(),
              std::ceil((kernels::kSpeedShrink * kernels::kBlockSide - 0.5) / feature.prescale));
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

Feature parse_feature(std::string_view description) {
  const std::string_view name = description.substr(0, description.find('='));
  const auto* facts = std::ranges::find(kMetrics, name, &MetricFacts::name);
  if (facts == kMetrics.end()) {
    throw_error(ErrorKind::InvalidArgument,
                "there is no feature '{}'; use psnr, float_ssim, float_ms_ssim, ciede, cambi, "
                "speed_chroma, adm, vif or motion",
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

std::vector<std::string> keys_of(const Feature& feature, const FrameFormat& format) {
  const std::string suffix = key_suffix(feature);
  std::vector<std::string> keys;
  switch (feature.metric) {
    case Metric::Psnr:
      return psnr_keys(feature, format);
    case Metric::Motion:
      return {"VMAF_integer_feature_motion_sad_score" + suffix};
    case Metric::Cambi:
      return {"cambi" + suffix};
    case Metric::Speed:
      return {"speed_chroma_u" + suffix, "speed_chroma_v" + suffix, "speed_chroma_uv" + suffix};
    case Metric::Ciede:
      return {"ciede2000"};
    case Metric::Ssim:
    case Metric::MsSsim:
      return {name_of(feature.metric)};
    case Metric::Adm:
      for (const char* name : {"adm2", "aim", "adm3"}) {
        keys.push_back(fmt::format("integer_{}{}", name, suffix));
      }
      break;
    case Metric::Vif:
      break;
  }
  for (int scale = 0; scale < 4; ++scale) {
    keys.push_back(fmt::format("integer_{}_scale{}{}", name_of(feature.metric), scale, suffix));
  }
  return keys;
}

bool reads_chroma(const Feature& feature) {
  return feature.metric == Metric::Ciede || feature.metric == Metric::Speed ||
         (feature.metric == Metric::Psnr && feature.psnr_of_chroma != 0);
}

u32 ssim_factor(const Feature& feature, const FrameFormat& format) {
  if (feature.ssim_factor != 0) return static_cast<u32>(feature.ssim_factor);
  return std::max(1u, (std::min(format.width, format.height) + 128) / 256);
}

u32 shrunk_size(u32 size, u32 factor) { return factor == 1 ? size : size / factor + size % 2; }

void check_frame_fits(const Feature& feature, const FrameFormat& format) {
  if (feature.metric == Metric::Cambi) return check_cambi_fits(feature, format);
  if (feature.metric == Metric::Speed) return check_speed_fits(feature, format);
  if (feature.metric == Metric::Adm) adm_sensitivity(feature, 0);
  const u32 needed =
      facts_of(feature.metric).min_side * std::max(1u, static_cast<u32>(feature.ssim_factor));
  if (std::min(format.width, format.height) >= needed) return;
  throw_error(ErrorKind::InvalidArgument,
              "a frame of {}x{} is too small for {}{}, which needs {} pixels a side; choose other "
              "features",
              format.width, format.height, name_of(feature.metric),
              feature.metric <= Metric::Vif ? " (a part of VMAF)" : "", needed);
}

}  // namespace lockstep::quality
