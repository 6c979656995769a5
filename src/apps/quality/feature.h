// The metrics, by the names and options that the vmaf tool gives them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "apps/quality/frame_layout.h"

namespace lockstep::quality {

enum class Metric { Adm, Motion, Vif, Psnr, Ssim, MsSsim, Ciede };

inline constexpr double kDefaultGainLimit = 100;

struct Feature {
  Metric metric;
  double gain_limit = kDefaultGainLimit;  // For ADM and VIF.
  bool psnr_of_chroma = true;
  bool with_mse = false;
  u32 ssim_factor = 0;  // Zero chooses by the frame's size.

  bool operator==(const Feature&) const = default;
};

std::vector<std::string_view> split(std::string_view text, char separator);
bool parse_switch(std::string_view option, std::string_view value);

// Reads "name" or "name=option=value:option=value".
Feature parse_feature(std::string_view description);
void set_option(Feature& feature, std::string_view option, std::string_view value);
const char* name_of(Metric metric);

// What a gain limit adds to a key, such as "_egl_1".
std::string key_suffix(const Feature& feature);
// The keys of the values that one frame gives, in order.
std::vector<std::string> keys_of(const Feature& feature, const FrameFormat& format);

bool reads_chroma(const Feature& feature);
u32 ssim_factor(const Feature& feature, const FrameFormat& format);
u32 shrunk_size(u32 size, u32 factor);
void check_frame_fits(const Feature& feature, const FrameFormat& format);

}  // namespace lockstep::quality
