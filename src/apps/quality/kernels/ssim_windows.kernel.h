// SSIM, or one scale of MS-SSIM: the vertical pass, the horizontal pass and the combine, fused.
#define TOTAL_COUNT kSsimTotals
#define WINDOW_TAPS kSsimFilter
#define WINDOW_RADIUS kSsimRadius
#include "apps/quality/kernels/window_tile.h"

#include "apps/quality/kernels/totals.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, SsimArgs args) {
  const u32 width = args.planes.width - 2u * kSsimRadius;
  const u32 height = args.planes.height - 2u * kSsimRadius;
  const PlanePoint corner = tile_corner(launch, width, kPlaneTileHeight);
  stage_windows(args.planes, corner, 0u);
  for (u32 cell = group_lane(); cell < kColumnCells; cell += kGroupSize) {
    store_column(cell, vertical_pass(cell));
  }
  group_barrier();

  i32 luminance = 0;
  i32 contrast = 0;
  i32 structure = 0;
  i32 product = 0;
  for (u32 i = 0u; i < kPlaneTileRounds; ++i) {
    const PlanePoint place = place_in_tile(i);
    if (corner.x + place.x < width && corner.y + place.y < height) {
      const WindowSpreads spreads = spreads_of(horizontal_pass(place));
      const SsimLosses losses = ssim_losses(spreads, deviations_product(spreads));
      luminance += losses.luminance;
      contrast += losses.contrast;
      structure += losses.structure;
      product += losses.product;
    }
  }
  contribute(0u, luminance);
  contribute(1u, contrast);
  contribute(2u, structure);
  contribute(3u, product);
  publish_contributions(args.totals);
}

DIALECT_END
