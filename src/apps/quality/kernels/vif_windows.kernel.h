// The sums of VIF at the scale VIF_SCALE.
#define TOTAL_COUNT kVifTotals
#define WINDOW_TAPS VIF_SCALE
#define WINDOW_RADIUS (8u >> VIF_SCALE)
#include "apps/quality/kernels/window_tile.h"

#include "apps/quality/kernels/totals.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, VifArgs args) {
  const PlanePoint corner = tile_corner(launch, args.planes.width, kPlaneTileHeight);
  stage_windows(args.planes, corner, WINDOW_RADIUS);
  for (u32 cell = group_lane(); cell < kColumnCells; cell += kGroupSize) {
    store_column(cell, vif_round_means(vertical_pass(cell), args.rounding));
  }
  group_barrier();

  i32 numerator = 0;
  i32 denominator = 0;
  i32 flat_variance = 0;
  for (u32 i = 0u; i < kPlaneTileRounds; ++i) {
    const PlanePoint place = place_in_tile(i);
    if (corner.x + place.x < args.planes.width && corner.y + place.y < args.planes.height) {
      const VifTerms terms = vif_terms(horizontal_pass(place), args.gain_limit);
      numerator += terms.numerator;
      denominator += terms.denominator;
      flat_variance += terms.flat_variance;
    }
  }
  contribute(0u, numerator);
  contribute(1u, denominator);
  contribute(2u, flat_variance);
  publish_contributions(args.totals);
}

DIALECT_END
