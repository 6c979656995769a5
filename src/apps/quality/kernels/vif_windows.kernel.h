// The sums of VIF at the scale VIF_SCALE.
#define TOTAL_COUNT kVifTotals
#define WINDOW_TAPS VIF_SCALE
#define WINDOW_RADIUS (8u >> VIF_SCALE)
#include "apps/quality/kernels/window_tile.h"

#include "apps/quality/kernels/totals.h"

DIALECT_BEGIN

FUNCTION WindowMoments rounded_vertical_pass(u32 cell, Rounding rounding) {
  if (VIF_SCALE == 0u) return vif_round_means(vertical_pass(cell), rounding);
  const u32 centre = cell + WINDOW_RADIUS * kStagedWidth;
  i32 sum_x = add_q8_term(0, sh_x[centre], WINDOW_TAPS, 0u);
  i32 sum_y = add_q8_term(0, sh_y[centre], WINDOW_TAPS, 0u);
  UNROLL
  for (u32 k = WINDOW_RADIUS; k > 0u; --k) {
    const u32 above = centre - k * kStagedWidth;
    const u32 under = centre + k * kStagedWidth;
    sum_x = add_q8_term(sum_x, add(sh_x[above], sh_x[under]), WINDOW_TAPS, k);
    sum_y = add_q8_term(sum_y, add(sh_y[above], sh_y[under]), WINDOW_TAPS, k);
  }
  return vif_exact_means(vertical_pass(cell), sum_x, sum_y);
}

const bool kHasExactVariance = VIF_SCALE >= kFirstExactVifScale;

SHARED_ARRAY(i32, sh_mean_squares, (kHasExactVariance ? kColumnCells : 1u));

FUNCTION i32 mean_square_down_column(u32 cell) {
  SplitSum sum = no_terms();
  UNROLL
  for (u32 i = 0u; i <= 2u * WINDOW_RADIUS; ++i) {
    sum = add_split_term(sum, uncentred_square(sh_x[cell + i * kStagedWidth]), VIF_SCALE, i);
  }
  return split_mean(sum);
}

FUNCTION f32 exact_variance_at(PlanePoint place) {
  const u32 first = place.y * kStagedWidth + place.x;
  SplitSum squares = no_terms();
  i32 mean = 0;
  UNROLL
  for (u32 i = 0u; i <= 2u * WINDOW_RADIUS; ++i) {
    squares = add_split_term(squares, sh_mean_squares[first + i], VIF_SCALE, i);
    mean = add_q8_term(mean, sh_columns[first + i], VIF_SCALE,
                       max(i, WINDOW_RADIUS) - min(i, WINDOW_RADIUS));
  }
  return exact_variance(split_mean(squares), mean);
}

FUNCTION void kernel_main(Launch launch, VifArgs args) {
  const PlanePoint corner = tile_corner(launch, args.planes.width, kPlaneTileHeight);
  stage_windows(args.planes, corner, WINDOW_RADIUS);
  for (u32 cell = group_lane(); cell < kColumnCells; cell += kGroupSize) {
    store_column(cell, rounded_vertical_pass(cell, args.rounding));
    if (kHasExactVariance) sh_mean_squares[cell] = mean_square_down_column(cell);
  }
  group_barrier();

  // Half of the lanes take a run each.
  const u32 first = group_lane() * kVifRun;
  VifFactors run = no_windows();
  for (u32 i = 0u; i < kVifRun && first < kPlaneTileWidth * kPlaneTileHeight; ++i) {
    PlanePoint place;
    place.x = first % kPlaneTileWidth + i;
    place.y = first / kPlaneTileWidth;
    const WindowSpreads spreads = spreads_of(horizontal_pass(place));
    const f32 deciding = kHasExactVariance ? exact_variance_at(place) : spreads.variance_x;
    run = join_window(
        run, vif_factors(spreads, deciding, args.gain_limit),
        corner.x + place.x < args.planes.width && corner.y + place.y < args.planes.height);
  }
  const VifTerms terms = vif_terms(run);
  contribute(0u, terms.numerator);
  contribute(1u, terms.denominator);
  contribute(2u, terms.flat_variance);
  publish_contributions(args.totals);
}

DIALECT_END
