// The contrast sensitivities by which ADM weighs its bands.
#pragma once

#include "apps/quality/feature.h"

namespace lockstep::quality {

struct AdmSensitivity {
  float straight;  // For the horizontal and vertical bands.
  float diagonal;
  float cube_units;  // Lifts the largest possible cube to just under 2^22.
};

// Throws if there is no table for the feature's display and distance.
AdmSensitivity adm_sensitivity(const Feature& feature, u32 level);

}  // namespace lockstep::quality
