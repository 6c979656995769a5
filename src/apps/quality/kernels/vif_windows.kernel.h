// The sums of VIF at the scale VIF_SCALE, and the planes of the next scale.
#define TOTAL_COUNT kVifTotals
#define WINDOW_TAPS VIF_SCALE
#define STRIP_RADIUS (8u >> VIF_SCALE)
#define STRIP_PLANES (VIF_SCALE >= 2u ? 7u : 6u)
#include "apps/quality/kernels/window_strip.h"

#include "apps/quality/kernels/totals.h"

DIALECT_BEGIN

const bool kHasNextScale = VIF_SCALE + 1u < kVifScales;
const bool kHasExactVariance = VIF_SCALE >= kFirstExactVifScale;
const u32 kMeanSquarePlane = STRIP_PLANES - 1u;

FUNCTION f32 low_pass_at(Line line, u32 i) {
  return q8_mean(q8_sum_at(line, i, VIF_SCALE + 1u, STRIP_RADIUS / 2u));
}

FUNCTION i32 mean_square_at(Line x, u32 first) {
  SplitSum sum = no_terms();
  UNROLL
  for (u32 i = 0u; i <= 2u * STRIP_RADIUS; ++i) {
    sum = add_split_term(sum, uncentred_square(x.at[first + i]), VIF_SCALE, i);
  }
  return split_mean(sum);
}

FUNCTION f32 exact_variance_at(u32 first) {
  SplitSum squares = no_terms();
  i32 mean = 0;
  UNROLL
  for (u32 i = 0u; i <= 2u * STRIP_RADIUS; ++i) {
    squares = add_split_term(squares, shared_bits(kMeanSquarePlane, first + i), VIF_SCALE, i);
    mean = add_q8_term(mean, from_bits(shared_bits(0u, first + i)), VIF_SCALE,
                       max(i, STRIP_RADIUS) - min(i, STRIP_RADIUS));
  }
  return exact_variance(split_mean(squares), mean);
}

FUNCTION void filter_columns(Line x, Line y, Rounding rounding) {
  const RunMoments run = vertical_pass(x, y);
  UNROLL
  for (u32 i = 0u; i < kRun; ++i) {
    if (VIF_SCALE == 0u) {
      share_moments(i, vif_round_means(moments_at(run, i), rounding));
    } else {
      share_moments(i, vif_exact_means(moments_at(run, i), q8_sum_at(x, i, VIF_SCALE, STRIP_RADIUS),
                                       q8_sum_at(y, i, VIF_SCALE, STRIP_RADIUS)));
    }
    if (kHasExactVariance) share_bits(kMeanSquarePlane, i, mean_square_at(x, i));
  }
}

FUNCTION VifTerms score_run(StripArgs args, u32 x, u32 y) {
  const RunMoments run = horizontal_pass();
  VifFactors factors = no_windows();
  UNROLL
  for (u32 i = 0u; i < kVifRun; ++i) {
    const WindowSpreads spreads = spreads_of(moments_at(run, i));
    const f32 deciding = kHasExactVariance ? exact_variance_at(i) : spreads.variance_x;
    factors = join_window(factors, vif_factors(spreads, deciding, args.gain_limit),
                          x + i < args.planes.width && y < args.planes.height);
  }
  return vif_terms(factors);
}

FUNCTION void kernel_main(Launch launch, StripArgs args) {
  Strip strip = start_strip(launch, args, kRepeatNeither);
  i32 numerator = 0;
  i32 denominator = 0;
  i32 flat_variance = 0;
  for (; strip.top < strip.end; strip.top += kRun) {
    slide(strip, args.planes);
    filter_columns(strip.x, strip.y, args.rounding);
    if (kHasNextScale) halve_columns(strip.x, strip.y);
    group_barrier();
    if (has_run()) {
      if (kHasNextScale) halve_rows(args.halved, strip.left, strip.top);
      const VifTerms terms =
          score_run(args, strip.left + kRun * run_in_row(), strip.top + row_in_step());
      numerator += terms.numerator;
      denominator += terms.denominator;
      flat_variance += terms.flat_variance;
    }
    group_barrier();
  }
  contribute(0u, numerator);
  contribute(1u, denominator);
  contribute(2u, flat_variance);
  publish_contributions(args.totals);
}

DIALECT_END
