// How much a pixel looks like part of a band. It needs kernels/cambi_args.h.

// `same` pixels of the window have this one's level, and `other` lie `levels` above or below it,
// whichever are more. The step's size is also its weight.
LANE_FUNCTION Real banding_at_step(Real level, Real same, Real other, u32 levels,
                                   u32 darkest_visible) {
  const Real banding = mul(mul(mul(same, other), f32(levels)), reciprocal(add(same, other)));
  // libvmaf's test for darkness is kCambiSteps levels more lenient than its test for brightness.
  const f32 too_dark = f32(i32(darkest_visible) - i32(kCambiSteps + levels));
  return pick(below(f32(brightest_visible(levels)), level), 0.0f,
              pick(below(too_dark, level), banding, 0.0f));
}

LANE_FUNCTION Int banding_bin(Int banding) {
  return shift_right(int_add(banding, 1 << (kBandingBinShift - 1u)), i32(kBandingBinShift));
}
