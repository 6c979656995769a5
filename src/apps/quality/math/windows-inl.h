// SSIM (Wang, Bovik, Sheikh and Simoncelli, 2004) and VIF (Sheikh and Bovik, 2006) for one window.

// Weighted means over a window, of the reference x and the distorted y.
struct WindowMoments {
  Real x;
  Real y;
  Real xx;
  Real yy;
  Real xy;
};

struct WindowSpreads {
  Real mean_x;
  Real mean_y;
  Real variance_x;
  Real variance_y;
  Real covariance;
};

LANE_FUNCTION WindowSpreads spreads_of(WindowMoments m) {
  WindowSpreads w;
  w.mean_x = m.x;
  w.mean_y = m.y;
  w.variance_x = max(sub(m.xx, square(m.x)), 0.0f);
  w.variance_y = max(sub(m.yy, square(m.y)), 0.0f);
  w.covariance = sub(m.xy, mul(m.x, m.y));
  return w;
}

LANE_FUNCTION Real deviations_product(WindowSpreads w) {
  const Real both = mul(w.variance_x, w.variance_y);
  const Real root = mul(both, inverse_sqrt(max(both, 1e-30f)));
  return pick(equals(w.variance_x, w.variance_y), w.variance_x, root);
}

// How far each term falls short of 1, so that equal windows give exactly 0.
struct SsimLosses {
  Int luminance;
  Int contrast;
  Int structure;
  Int product;
};

LANE_FUNCTION SsimLosses ssim_losses(WindowSpreads w, Real deviations) {
  const Real covariance = pick(below(0.0f, deviations), w.covariance, max(w.covariance, 0.0f));
  const Real variances = add(w.variance_x, w.variance_y);

  // One reciprocal serves the three divisors.
  const Real luminance_divisor = add(add(square(w.mean_x), square(w.mean_y)), 6.5025f);
  const Real contrast_divisor = add(variances, 58.5225f);
  const Real structure_divisor = add(deviations, 29.26125f);
  const Real last_two = mul(contrast_divisor, structure_divisor);
  const Real over_all = reciprocal(mul(luminance_divisor, last_two));
  const Real over_last_two = mul(over_all, luminance_divisor);
  const Real l = mul(square(sub(w.mean_x, w.mean_y)), mul(over_all, last_two));
  const Real c =
      mul(sub(variances, add(deviations, deviations)), mul(over_last_two, structure_divisor));
  const Real s = mul(sub(deviations, covariance), mul(over_last_two, contrast_divisor));
  const Real product = mul(mul(sub(1.0f, l), sub(1.0f, c)), sub(1.0f, s));

  SsimLosses losses;
  losses.luminance = nearest_int(mul(l, kSsimUnits));
  losses.contrast = nearest_int(mul(c, kSsimUnits));
  losses.structure = nearest_int(mul(s, kSsimUnits));
  losses.product = nearest_int(mul(sub(1.0f, product), kSsimUnits));
  return losses;
}

// libvmaf rounds the means between its two passes, which moves a variance by about 0.1. Samples
// here are centred on 128, to keep their squares precise, so the part of that shift that the
// centring would remove is put into the second moments.
LANE_FUNCTION WindowMoments with_mean_errors(WindowMoments m, Real error_x, Real error_y) {
  const Real shift_x = mul(error_x, 128.0f);
  const Real shift_y = mul(error_y, 128.0f);
  m.xx = sub(m.xx, add(shift_x, shift_x));
  m.yy = sub(m.yy, add(shift_y, shift_y));
  m.xy = sub(m.xy, add(shift_x, shift_y));
  return m;
}

LANE_FUNCTION WindowMoments vif_round_means(WindowMoments m, Rounding rounding) {
  const Real x = m.x;
  const Real y = m.y;
  m.x = round_with(x, rounding);
  m.y = round_with(y, rounding);
  return with_mean_errors(m, sub(m.x, x), sub(m.y, y));
}

// Takes the means from their sums in fixed point instead.
LANE_FUNCTION WindowMoments vif_exact_means(WindowMoments m, Int sum_x, Int sum_y) {
  m.x = q8_mean(sum_x);
  m.y = q8_mean(sum_y);
  return with_mean_errors(m, q8_mean_error(sum_x), q8_mean_error(sum_y));
}

// VIF jumps where the reference's variance crosses 2. Floats misjudge a pixel in a thousand near
// that line, which matters at the small scales, so there the side is found in unsigned fixed point.
const u32 kFirstExactVifScale = 2u;

struct SplitSum {
  Int high;
  Int low;
};

LANE_FUNCTION Int high_half(Int value) { return int_and(shift_right(value, 16), 0xFFFF); }
LANE_FUNCTION Int low_half(Int value) { return int_and(value, 0xFFFF); }

LANE_FUNCTION SplitSum no_terms() {
  SplitSum sum;
  sum.high = 0;
  sum.low = 32768;  // Rounds the mean.
  return sum;
}

// Under tap `i` of the scale's filter, counted from its start.
LANE_FUNCTION SplitSum add_split_term(SplitSum sum, Int value, u32 scale, u32 i) {
  const u32 radius = 8u >> scale;
  const i32 tap = i32(vif_tap_q16(scale, i < radius ? radius - i : i - radius));
  sum.high = int_add(sum.high, int_mul(high_half(value), tap));
  sum.low = int_add(sum.low, int_mul(low_half(value), tap));
  return sum;
}

LANE_FUNCTION Int split_mean(SplitSum sum) { return int_add(sum.high, high_half(sum.low)); }

LANE_FUNCTION Int uncentred_square(Real sample_value) {
  const Int uncentred = int_add(q8_of(sample_value), 32768);
  return int_mul(uncentred, uncentred);
}

// From the mean of `uncentred_square`, and the centred mean with 24 bits after the point.
LANE_FUNCTION Real exact_variance(Int mean_square, Int mean) {
  const Int high = int_add(shift_right(mean, 16), 32768);
  const Int low = low_half(mean);
  const Int middle = int_add(int_mul(high, low), shift_right(high_half(int_mul(low, low)), 1));
  const Int carried = int_and(shift_right(int_add(middle, 16384), 15), 0x1FFFF);
  return mul(to_real(int_sub(mean_square, int_add(int_mul(high, high), carried))),
             1.52587890625e-5f);
}

// A window keeps log2(signal / noise) of the log2(offered) bits in its reference. Windows are
// multiplied together in runs of four along a row, which stays within a float's range, and saves
// three logarithms in four.
const u32 kVifRun = 4u;

struct VifFactors {
  Real signal;
  Real noise;
  Real offered;
  Real flat_variance;  // This one is added.
};

LANE_FUNCTION VifFactors no_windows() {
  VifFactors factors;
  factors.signal = 1.0f;
  factors.noise = 1.0f;
  factors.offered = 1.0f;
  factors.flat_variance = 0.0f;
  return factors;
}

LANE_FUNCTION VifFactors vif_factors(WindowSpreads w, Real deciding_variance, f32 gain_limit) {
  // Signal and noise are both multiplied by the reference's variance, which saves a division.
  const Real covariance = pick(below(0.0f, w.variance_y), max(w.covariance, 0.0f), 0.0f);
  const Real residual = max(sub(mul(w.variance_x, w.variance_y), square(covariance)), 0.0f);
  const Real noise = mul_add(w.variance_x, 2.0f, residual);
  const Real signal = add(square(min(covariance, mul(w.variance_x, gain_limit))), noise);

  // A flat reference offers one bit, which is kept.
  const Mask is_flat = below(deciding_variance, 2.0f);
  VifFactors factors;
  factors.signal = pick(is_flat, 2.0f, signal);
  factors.noise = pick(is_flat, 1.0f, noise);
  factors.offered = pick(is_flat, 2.0f, mul_add(w.variance_x, 0.5f, 1.0f));
  factors.flat_variance = pick(is_flat, w.variance_y, 0.0f);
  return factors;
}

LANE_FUNCTION VifFactors joined(VifFactors run, VifFactors window) {
  run.signal = mul(run.signal, window.signal);
  run.noise = mul(run.noise, window.noise);
  run.offered = mul(run.offered, window.offered);
  run.flat_variance = add(run.flat_variance, window.flat_variance);
  return run;
}

LANE_FUNCTION VifFactors join_window(VifFactors run, VifFactors window, Mask counts) {
  const VifFactors both = joined(run, window);
  run.signal = pick(counts, both.signal, run.signal);
  run.noise = pick(counts, both.noise, run.noise);
  run.offered = pick(counts, both.offered, run.offered);
  run.flat_variance = pick(counts, both.flat_variance, run.flat_variance);
  return run;
}

struct VifTerms {
  Int numerator;
  Int denominator;
  Int flat_variance;
};

LANE_FUNCTION VifTerms vif_terms(VifFactors run) {
  VifTerms terms;
  terms.numerator = nearest_int(mul(log2_ratio(run.signal, run.noise), kVifUnits));
  terms.denominator = nearest_int(mul(log2_ratio(run.offered, 1.0f), kVifUnits));
  terms.flat_variance = nearest_int(mul(run.flat_variance, kVifFlatUnits));
  return terms;
}
