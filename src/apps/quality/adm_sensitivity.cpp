#include "apps/quality/adm_sensitivity.h"

#include <algorithm>
#include <array>

#include "runtime/errors.h"

namespace lockstep::quality {
namespace {

struct Table {
  double mode;
  double distance_in_pixels;
  std::array<float, 4> straight;
  std::array<float, 4> diagonal;
};

// Mode 0 has the reciprocals of the quantisation steps of Watson, Yang, Solomon and Villasenor
// (1997). Mode 2 has libvmaf's blend of those with Barten's model.
constexpr std::array<Table, 5> kTables = {{
    {0,
     3 * 1080,
     {0.0173815342f, 0.0319848145f, 0.0433726647f, 0.04567341f},
     {0.00589068656f, 0.0142990667f, 0.0243969129f, 0.0313127351f}},
    {2,
     3 * 1080,
     {0.01183f, 0.025026f, 0.04295f, 0.058621f},
     {0.004302f, 0.011778f, 0.023918f, 0.035901f}},
    {2,
     5 * 1080,
     {0.004212f, 0.014809f, 0.029642f, 0.047464f},
     {0.000984f, 0.005852f, 0.0146f, 0.027574f}},
    {2,
     3 * 2160,
     {0.00226f, 0.01183f, 0.025026f, 0.04295f},
     {0.000479f, 0.004302f, 0.011778f, 0.023918f}},
    {2,
     5 * 2160,
     {0.000092f, 0.004212f, 0.014809f, 0.029642f},
     {0.00005f, 0.000984f, 0.005852f, 0.0146f}},
}};

}  // namespace

AdmSensitivity adm_sensitivity(const Feature& feature, u32 level) {
  const auto* table = std::ranges::find_if(kTables, [&](const Table& candidate) {
    return candidate.mode == feature.sensitivity_mode &&
           candidate.distance_in_pixels == feature.view_distance * feature.display_lines;
  });
  if (table == kTables.end()) {
    throw_error(ErrorKind::InvalidArgument,
                "adm has no sensitivities of mode {} for {} lines seen from {} heights; mode 0 "
                "takes 1080 from 3, and mode 2 takes 1080 or 2160 from 3 or 5, or 2160 from 1.5",
                feature.sensitivity_mode, feature.display_lines, feature.view_distance);
  }
  const float straight = table->straight.at(level);
  // The units that suit mode 0, less for a greater weight.
  const float ratio = straight / kTables[0].straight.at(level);
  const float cube_units = static_cast<float>(4096 >> (4 * level)) / (ratio > 1 ? 4.0f : 1.0f);
  return {straight, table->diagonal.at(level), cube_units};
}

}  // namespace lockstep::quality
