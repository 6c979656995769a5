// SpEED's filters. It needs kernels/speed_args.h.

struct SpeedTap {
  u32 index;
  f32 weight;
};

// A Gaussian of sigma 3.6.
LANE_FUNCTION f32 antialias_tap(u32 k) {
  return k == 4u              ? 0.140244305f
         : k == 3u || k == 5u ? 0.134936688f
         : k == 2u || k == 6u ? 0.120188933f
         : k == 1u || k == 7u ? 0.0991033963f
                              : 0.0756488307f;
}

// Only every 16th filtered sample is kept, so the prescale is folded into the filter's taps.
LANE_FUNCTION SpeedTap speed_tap(SpeedAxis axis, u32 kept, u32 tap, u32 taps) {
  const u32 k = taps == kSpeedTaps ? tap : tap / 2u;
  const f32 prescaled = f32(mirror(i32(kSpeedShrink * kept + k) - 4, axis.prescaled_size, 0u));
  SpeedTap result;
  if (taps == kSpeedTaps) {
    result.index = mirror(i32(float_multiply(prescaled, axis.ratio)), axis.size, 0u);
    result.weight = antialias_tap(k);
    return result;
  }
  const f32 position = float_subtract(float_multiply(float_add(prescaled, 0.5f), axis.ratio), 0.5f);
  const f32 past = float_subtract(position, f32(i32(position)));
  result.index = mirror(i32(position) + i32(tap % 2u), axis.size, 0u);
  result.weight =
      float_multiply(antialias_tap(k), tap % 2u == 1u ? past : float_subtract(1.0f, past));
  return result;
}

// A Gaussian of sigma 0.6.
LANE_FUNCTION Real local_mean(Real before, Real centre, Real after) {
  return mul_add(add(before, after), 0.166378511f, mul(centre, 0.667242979f));
}
