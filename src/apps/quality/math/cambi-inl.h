// How much a pixel looks like part of a band. It needs kernels/cambi_args.h.

// A pixel's banding is the greatest, over the visible steps, of
//   step * same * other / (same + other),
// where `same` pixels of its window have its level, and `other` lie a step above or below it,
// whichever are more. Steps are compared as fractions, so that only one needs a reciprocal.
struct BandingStep {
  Real weighted_other;
  Real both;
};

LANE_FUNCTION BandingStep banding_step(Real level, Real same, Real other, u32 levels,
                                       u32 darkest_visible) {
  // libvmaf's test for darkness is kCambiSteps levels more lenient than its test for brightness.
  const f32 too_dark = f32(i32(darkest_visible) - i32(kCambiSteps + levels));
  const Real if_light = pick(below(too_dark, level), mul(other, f32(levels)), 0.0f);
  BandingStep result;
  result.weighted_other = pick(below(level, f32(brightest_visible(levels) + 1u)), if_light, 0.0f);
  result.both = add(same, other);
  return result;
}

LANE_FUNCTION BandingStep stronger(BandingStep a, BandingStep b) {
  const Mask is_second = below(mul(a.weighted_other, b.both), mul(b.weighted_other, a.both));
  a.weighted_other = pick(is_second, b.weighted_other, a.weighted_other);
  a.both = pick(is_second, b.both, a.both);
  return a;
}

LANE_FUNCTION Int banding_from(BandingStep strongest, Real same, f32 units) {
  return nearest_int(
      mul(mul(mul(same, units), strongest.weighted_other), reciprocal(strongest.both)));
}

LANE_FUNCTION Int banding_bin(Int banding) {
  return shift_right(int_add(banding, 1 << (kBandingBinShift - 1u)), i32(kBandingBinShift));
}
