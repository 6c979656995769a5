// SSIM's first step on a large frame. Boxes do not overlap, so there is nothing to stage.
#include "apps/quality/kernels/planes.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, BoxShrinkArgs args) {
  const PlanePoint corner = tile_corner(launch, args.to.width, kHalfTileHeight);
  const u32 x = corner.x + place_in_tile(0u).x;
  const u32 y = corner.y + place_in_tile(0u).y;
  if (x >= args.to.width || y >= args.to.height) return;

  const i32 left = i32(x * args.factor) - i32(args.factor / 2u);
  const i32 top = i32(y * args.factor) - i32(args.factor / 2u);
  u32 reference = 0u;
  u32 distorted = 0u;
  for (i32 row = top; row < top + i32(args.factor); ++row) {
    for (i32 column = left; column < left + i32(args.factor); ++column) {
      const u32 index = mirrored_index(args.from, column, row, kRepeatBoth);
      reference += load_integer(args.from.reference, index, args.from.depth);
      distorted += load_integer(args.from.distorted, index, args.from.depth);
    }
  }
  store(args.to.reference, y * args.to.stride + x, mul(f32(reference), args.scale));
  store(args.to.distorted, y * args.to.stride + x, mul(f32(distorted), args.scale));
}

DIALECT_END
