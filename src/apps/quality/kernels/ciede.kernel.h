// The sum of CIEDE2000 differences, for samples stored in SAMPLE_BITS.
#define TOTAL_COUNT kCiedeTotals
#include "apps/quality/kernels/planes.h"
#include "apps/quality/kernels/totals.h"

DIALECT_BEGIN

#include "apps/quality/math/ciede-inl.h"

FUNCTION f32 load_component(CiedeArgs args, ConstBytePtr frame, u32 index) {
  const u32 depth = SAMPLE_BITS == 8 ? 8u : max(args.luma.depth, 9u);
  return mul(f32(load_integer(frame, index, depth)), args.luma.scale);
}

FUNCTION LabColour load_colour(CiedeArgs args, ConstBytePtr frame, u32 x, u32 y) {
  f32 blue = 128.0f;
  f32 red = 128.0f;
  if (args.chroma_samples != 0u) {
    const u32 index = args.luma.width * args.luma.height + (y >> args.shift_y) * args.chroma_width +
                      (x >> args.shift_x);
    blue = load_component(args, frame, index);
    red = load_component(args, frame, index + args.chroma_samples);
  }
  return lab_colour(linear_rgb(load_component(args, frame, y * args.luma.width + x), blue, red));
}

FUNCTION void kernel_main(Launch launch, CiedeArgs args) {
  const PlanePoint corner = tile_corner(launch, args.luma.width, kPlaneTileHeight);
  i32 whole = 0;
  i32 rest = 0;
  for (u32 i = 0u; i < kPlaneTileRounds; ++i) {
    const u32 x = corner.x + place_in_tile(i).x;
    const u32 y = corner.y + place_in_tile(i).y;
    if (x < args.luma.width && y < args.luma.height) {
      const LabColour first = load_colour(args, args.luma.reference, x, y);
      const LabColour second = load_colour(args, args.luma.distorted, x, y);
      const ChromaAndHue both = chroma_and_hue(first, second, a_stretch(first, second));
      const WideValue difference = widen(colour_difference(first.l, second.l, both));
      whole += difference.whole;
      rest += difference.rest;
    }
  }
  contribute(0u, whole);
  contribute(1u, rest);
  publish_contributions(args.totals);
}

DIALECT_END
