// The filters' taps, as libvmaf tabulates them: its scores depend on their rounding.
#ifndef LOCKSTEP_APPS_QUALITY_MATH_FILTER_TAPS_H
#define LOCKSTEP_APPS_QUALITY_MATH_FILTER_TAPS_H

#include "apps/quality/kernels/quality_args.h"

DIALECT_BEGIN

const u32 kSsimRadius = 5u;
const u32 kMotionRadius = 2u;
const u32 kMaxHalveRadius = 4u;

FUNCTION f32 one_of_five(u32 index, f32 a, f32 b, f32 c, f32 d, f32 e) {
  return index == 0u ? a : index == 1u ? b : index == 2u ? c : index == 3u ? d : e;
}

FUNCTION f32 vif_tap_q16(u32 scale, u32 k) {
  if (scale == 3u) return one_of_five(k, 43728.0f, 10904.0f, 0.0f, 0.0f, 0.0f);
  if (scale == 2u) return one_of_five(k, 26386.0f, 16004.0f, 3571.0f, 0.0f, 0.0f);
  if (scale == 1u) return one_of_five(k, 14692.0f, 12590.0f, 7925.0f, 3663.0f, 1244.0f);
  if (k < 4u) return one_of_five(k, 7784.0f, 7455.0f, 6547.0f, 5274.0f, 0.0f);
  return one_of_five(k - 4u, 3896.0f, 2640.0f, 1640.0f, 935.0f, 489.0f);
}

// The tap `k` places from the centre. Every device sums from the outermost pair inwards.
FUNCTION f32 filter_tap(u32 taps, u32 k) {
  if (taps < kVifScales) return float_multiply(vif_tap_q16(taps, k), 1.52587890625e-5f);
  if (taps == kMsSsimFilter) {
    return one_of_five(k, 0.602914f, 0.266846f, -0.078201f, -0.016828f, 0.026727f);
  }
  if (k == 0u) return 0.266012f;
  return one_of_five(k - 1u, 0.213006f, 0.109361f, 0.036001f, 0.007599f, 0.001028f);
}

DIALECT_END

#endif
