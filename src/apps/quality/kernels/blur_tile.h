// A separable blur of one staged tile, keeping every BLUR_STEP-th sample of BLUR_ROWS rows. The
// kernel defines those and BLUR_RADIUS first. A shorter filter has zeros for its outer taps.
#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_BLUR_TILE_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_BLUR_TILE_H

#include "apps/quality/kernels/planes.h"

DIALECT_BEGIN

const u32 kStagedWidth = BLUR_STEP * (kPlaneTileWidth - 1u) + 2u * BLUR_RADIUS + 1u;
const u32 kStagedHeight = BLUR_STEP * (BLUR_ROWS - 1u) + 2u * BLUR_RADIUS + 1u;
const u32 kStagedCells = kStagedWidth * kStagedHeight;

struct Blur {
  u32 taps;
  bool is_fixed_point;
  Rounding rounding;  // Otherwise.
};

// The staged samples, then the same blurred down their columns.
SHARED_ARRAY(f32, sh_blur, (kStagedCells + kStagedWidth * BLUR_ROWS));

FUNCTION u32 source_of_cell(PlanePair planes, PlanePoint corner, u32 cell, u32 repeats) {
  const i32 x = i32(BLUR_STEP * corner.x + cell % kStagedWidth) - i32(BLUR_RADIUS);
  const i32 y = i32(BLUR_STEP * corner.y + cell / kStagedWidth) - i32(BLUR_RADIUS);
  return mirrored_index(planes, x, y, repeats);
}

FUNCTION f32 pair_around(u32 centre, u32 distance) {
  return add(sh_blur[centre - distance], sh_blur[centre + distance]);
}

FUNCTION f32 fixed_point_blur(u32 centre, u32 spacing, u32 taps) {
  i32 sum = add_q8_term(0, sh_blur[centre], taps, 0u);
  UNROLL
  for (u32 k = BLUR_RADIUS; k > 0u; --k) {
    sum = add_q8_term(sum, pair_around(centre, k * spacing), taps, k);
  }
  return q8_mean(sum);
}

FUNCTION f32 blur_cells(u32 centre, u32 spacing, Blur blur) {
  if (blur.is_fixed_point) return fixed_point_blur(centre, spacing, blur.taps);
  f32 sum = 0.0f;
  UNROLL
  for (u32 k = BLUR_RADIUS; k > 0u; --k) {
    sum = mul_add(pair_around(centre, k * spacing), filter_tap(blur.taps, k), sum);
  }
  return round_with(mul_add(sh_blur[centre], filter_tap(blur.taps, 0u), sum), blur.rounding);
}

// Call it after staging. It has a barrier at each end.
FUNCTION void blur_columns(Blur blur) {
  group_barrier();
  for (u32 cell = group_lane(); cell < kStagedWidth * BLUR_ROWS; cell += kGroupSize) {
    const u32 row = cell / kStagedWidth * BLUR_STEP + BLUR_RADIUS;
    sh_blur[kStagedCells + cell] =
        blur_cells(row * kStagedWidth + cell % kStagedWidth, kStagedWidth, blur);
  }
  group_barrier();
}

FUNCTION f32 blurred_at(PlanePoint place, Blur blur) {
  const u32 centre = kStagedCells + place.y * kStagedWidth + place.x * BLUR_STEP + BLUR_RADIUS;
  return blur_cells(centre, 1u, blur);
}

DIALECT_END

#endif
