// The summed magnitude of the blurred difference between two reference frames.
#define TOTAL_COUNT kMotionTotals
#define BLUR_RADIUS kMotionRadius
#define BLUR_ROWS kPlaneTileHeight
#define BLUR_STEP 1u
#include "apps/quality/kernels/blur_tile.h"
#include "apps/quality/kernels/totals.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, MotionArgs args) {
  const PlanePair frames = args.frames;
  const PlanePoint corner = tile_corner(launch, frames.width, kPlaneTileHeight);
  for (u32 cell = group_lane(); cell < kStagedCells; cell += kGroupSize) {
    const u32 index = source_of_cell(frames, corner, cell, kRepeatNeither);
    sh_blur[cell] =
        sub(load_real(frames, frames.reference, index), load_real(frames, frames.distorted, index));
  }
  Blur blur;
  blur.taps = kMotionFilter;
  blur.is_fixed_point = false;  // Differences would overflow it.
  blur.rounding = args.rounding;
  blur_columns(blur);

  i32 sum = 0;
  for (u32 i = 0u; i < kPlaneTileRounds; ++i) {
    const PlanePoint place = place_in_tile(i);
    if (corner.x + place.x < frames.width && corner.y + place.y < frames.height) {
      const f32 blurred = blurred_at(place, blur);
      sum += nearest_int(mul(magnitude(blurred), kMotionUnits));
    }
  }
  contribute(0u, sum);
  publish_contributions(args.totals);
}

DIALECT_END
