// The metrics, by the names and options that the vmaf tool gives them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "apps/quality/frame_layout.h"

namespace lockstep::quality {

enum class Metric { Adm, Motion, Vif, Psnr, Ssim, MsSsim, Ciede, Cambi, Speed };

// Every option is a double, so that one table in feature_options.cpp can describe them.
struct Feature {
  Metric metric;

  double gain_limit = 100;  // For ADM and VIF.
  double max_score = 1000;  // For CAMBI and SpEED.

  // ADM.
  double sensitivity_mode = 0;
  double view_distance = 3;  // In picture heights.
  double display_lines = 1080;
  double noise_weight = 1.0 / 32;
  double detail_loss_weight = 0.5;  // In adm3; the rest goes to added impairments.
  double min_score = 0;

  // Motion.
  double has_wide_window = 0;
  double has_moving_average = 0;
  double max_motion = 10000;

  // PSNR and SSIM.
  double psnr_of_chroma = 1;
  double with_mse = 0;
  double ssim_factor = 0;  // Zero chooses by the frame's size.

  // CAMBI.
  double halved_from_lines = 0;  // A frame as large as 16:9 at this height starts at half its size.
  double darkest_luminance = 0;
  double encoded_depth = 0;  // Zero is the frame's.

  // SpEED.
  double kernel_scale = 1;
  double prescale = 1;
  double prescale_is_bilinear = 0;
  double neural_noise = 0.29;
  double neural_noise_floor = 0;
  double weighting_mode = 0;

  bool operator==(const Feature&) const = default;
};

std::vector<std::string_view> split(std::string_view text, char separator);
bool parse_switch(std::string_view option, std::string_view value);

// Reads "name" or "name=option=value:option=value".
Feature parse_feature(std::string_view description);
void set_option(Feature& feature, std::string_view name, std::string_view value);
const char* name_of(Metric metric);

// What the options add to a key, such as "_egl_1".
std::string key_suffix(const Feature& feature);
// The keys of the values that one frame gives, in order.
std::vector<std::string> keys_of(const Feature& feature, const FrameFormat& format);

bool reads_chroma(const Feature& feature);
u32 ssim_factor(const Feature& feature, const FrameFormat& format);
u32 shrunk_size(u32 size, u32 factor);
// Throws if the feature cannot score such frames.
void check_frame_fits(const Feature& feature, const FrameFormat& format);

}  // namespace lockstep::quality
