// One level of ADM's wavelet transform, for both clips.
#include "apps/quality/kernels/adm_lane.h"

DIALECT_BEGIN

const u32 kStagedWidth = 2u * kPlaneTileWidth + 2u;
const u32 kStagedCells = kStagedWidth * (2u * kHalfTileHeight + 2u);
const u32 kColumnCells = kStagedWidth * kHalfTileHeight;

SHARED_ARRAY(i32, sh_samples, kStagedCells);
SHARED_ARRAY(i32, sh_low, kColumnCells);
SHARED_ARRAY(i32, sh_high, kColumnCells);

// A frame's samples are centred, with 8 bits after the point.
FUNCTION i32 load_fixed_point(PlanePair planes, ConstBytePtr samples, u32 index) {
  if (planes.depth == kFloatDepth) return i32(load(ConstU32Ptr(samples.address), index));
  return q8_of(load_real(planes, samples, index));
}

FUNCTION void transform_columns(WaveletArgs args, PlanePoint corner, ConstBytePtr from) {
  for (u32 cell = group_lane(); cell < kStagedCells; cell += kGroupSize) {
    const i32 x = i32(2u * corner.x + cell % kStagedWidth) - 1;
    const i32 y = i32(2u * corner.y + cell / kStagedWidth) - 1;
    sh_samples[cell] =
        load_fixed_point(args.from, from, mirrored_index(args.from, x, y, kRepeatLast));
  }
  group_barrier();
  for (u32 cell = group_lane(); cell < kColumnCells; cell += kGroupSize) {
    const u32 top = cell + cell / kStagedWidth * kStagedWidth;
    const i32 a = sh_samples[top];
    const i32 b = sh_samples[top + kStagedWidth];
    const i32 c = sh_samples[top + 2u * kStagedWidth];
    const i32 d = sh_samples[top + 3u * kStagedWidth];
    const WaveletPair pair = wavelet(a, b, c, d, args.down_columns);
    sh_low[cell] = pair.low;
    sh_high[cell] = pair.high;
  }
  group_barrier();
}

FUNCTION void transform_rows(WaveletArgs args, PlanePoint corner, F32Ptr to, u32 first_band) {
  const FloatPlanes shape = args.approximation;
  const PlanePoint place = place_in_tile(0u);
  if (corner.x + place.x >= shape.width || corner.y + place.y >= shape.height) return;

  const u32 i = place.y * kStagedWidth + 2u * place.x;
  const u32 index = (corner.y + place.y) * shape.stride + corner.x + place.x;
  const u32 band = shape.stride * shape.height;
  const WaveletPair of_low =
      wavelet(sh_low[i], sh_low[i + 1u], sh_low[i + 2u], sh_low[i + 3u], args.along_rows);
  const WaveletPair of_high =
      wavelet(sh_high[i], sh_high[i + 1u], sh_high[i + 2u], sh_high[i + 3u], args.along_rows);
  store(U32Ptr(to.address), index, u32(of_low.low));
  store(args.details, first_band * band + index, u32(of_high.low));
  store(args.details, (first_band + 1u) * band + index, u32(of_low.high));
  store(args.details, (first_band + 2u) * band + index, u32(of_high.high));
}

FUNCTION void kernel_main(Launch launch, WaveletArgs args) {
  const PlanePoint corner = tile_corner(launch, args.approximation.width, kHalfTileHeight);
  transform_columns(args, corner, args.from.reference);
  transform_rows(args, corner, args.approximation.reference, 0u);
  transform_columns(args, corner, args.from.distorted);
  transform_rows(args, corner, args.approximation.distorted, 3u);
}

DIALECT_END
