// The next scale of MS-SSIM or VIF: a vertical and a horizontal low-pass, kept at even samples.
#define BLUR_RADIUS kMaxHalveRadius
#define BLUR_ROWS kHalfTileHeight
#define BLUR_STEP 2u
#include "apps/quality/kernels/blur_tile.h"

DIALECT_BEGIN

FUNCTION void halve_tile(HalveArgs args, PlanePoint corner, ConstBytePtr from, F32Ptr to) {
  for (u32 cell = group_lane(); cell < kStagedCells; cell += kGroupSize) {
    sh_blur[cell] =
        load_real(args.from, from, source_of_cell(args.from, corner, cell, args.repeats));
  }
  Blur blur;
  blur.taps = args.taps;
  blur.is_fixed_point = args.taps < kVifScales;
  blur.rounding.nudge = 0.0f;
  blur.rounding.magic = 0.0f;
  blur_columns(blur);

  const PlanePoint place = place_in_tile(0u);
  const u32 x = corner.x + place.x;
  const u32 y = corner.y + place.y;
  if (x < args.to.width && y < args.to.height) {
    store(to, y * args.to.stride + x, blurred_at(place, blur));
  }
}

FUNCTION void kernel_main(Launch launch, HalveArgs args) {
  const PlanePoint corner = tile_corner(launch, args.to.width, kHalfTileHeight);
  halve_tile(args, corner, args.from.reference, args.to.reference);
  halve_tile(args, corner, args.from.distorted, args.to.distorted);
}

DIALECT_END
