// The five moments of every window of a tile, by a vertical and a horizontal pass through shared
// memory. The kernel defines WINDOW_TAPS and WINDOW_RADIUS first.
#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_WINDOW_TILE_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_WINDOW_TILE_H

#include "apps/quality/kernels/planes.h"

DIALECT_BEGIN

#include "apps/quality/math/windows-inl.h"

const u32 kStagedWidth = kPlaneTileWidth + 2u * WINDOW_RADIUS;
const u32 kStagedCells = kStagedWidth * (kPlaneTileHeight + 2u * WINDOW_RADIUS);
const u32 kColumnCells = kStagedWidth * kPlaneTileHeight;

SHARED_ARRAY(f32, sh_x, kStagedCells);
SHARED_ARRAY(f32, sh_y, kStagedCells);
SHARED_ARRAY(f32, sh_columns, (5u * kColumnCells));

// The first window starts `inset` samples above and left of the corner. It ends with a barrier.
FUNCTION void stage_windows(PlanePair planes, PlanePoint corner, u32 inset) {
  for (u32 cell = group_lane(); cell < kStagedCells; cell += kGroupSize) {
    const i32 x = i32(corner.x + cell % kStagedWidth) - i32(inset);
    const i32 y = i32(corner.y + cell / kStagedWidth) - i32(inset);
    const u32 index = mirrored_index(planes, x, y, kRepeatNeither);
    sh_x[cell] = load_real(planes, planes.reference, index);
    sh_y[cell] = load_real(planes, planes.distorted, index);
  }
  group_barrier();
}

FUNCTION WindowMoments moments_of(f32 x, f32 y) {
  WindowMoments m;
  m.x = x;
  m.y = y;
  m.xx = square(x);
  m.yy = square(y);
  m.xy = mul(x, y);
  return m;
}

FUNCTION WindowMoments load_column(u32 cell) {
  WindowMoments m;
  m.x = sh_columns[cell];
  m.y = sh_columns[cell + kColumnCells];
  m.xx = sh_columns[cell + 2u * kColumnCells];
  m.yy = sh_columns[cell + 3u * kColumnCells];
  m.xy = sh_columns[cell + 4u * kColumnCells];
  return m;
}

FUNCTION void store_column(u32 cell, WindowMoments m) {
  sh_columns[cell] = m.x;
  sh_columns[cell + kColumnCells] = m.y;
  sh_columns[cell + 2u * kColumnCells] = m.xx;
  sh_columns[cell + 3u * kColumnCells] = m.yy;
  sh_columns[cell + 4u * kColumnCells] = m.xy;
}

FUNCTION WindowMoments add_moments(WindowMoments a, WindowMoments b) {
  a.x = add(a.x, b.x);
  a.y = add(a.y, b.y);
  a.xx = add(a.xx, b.xx);
  a.yy = add(a.yy, b.yy);
  a.xy = add(a.xy, b.xy);
  return a;
}

FUNCTION WindowMoments times_tap(WindowMoments m, u32 k) {
  const f32 tap = filter_tap(WINDOW_TAPS, k);
  m.x = mul(m.x, tap);
  m.y = mul(m.y, tap);
  m.xx = mul(m.xx, tap);
  m.yy = mul(m.yy, tap);
  m.xy = mul(m.xy, tap);
  return m;
}

FUNCTION WindowMoments load_staged(u32 cell) { return moments_of(sh_x[cell], sh_y[cell]); }

FUNCTION WindowMoments vertical_pass(u32 cell) {
  const u32 centre = cell + WINDOW_RADIUS * kStagedWidth;
  WindowMoments sum = moments_of(0.0f, 0.0f);
  UNROLL
  for (u32 k = WINDOW_RADIUS; k > 0u; --k) {
    const WindowMoments pair =
        add_moments(load_staged(centre - k * kStagedWidth), load_staged(centre + k * kStagedWidth));
    sum = add_moments(sum, times_tap(pair, k));
  }
  return add_moments(sum, times_tap(load_staged(centre), 0u));
}

FUNCTION WindowMoments horizontal_pass(PlanePoint place) {
  const u32 centre = place.y * kStagedWidth + place.x + WINDOW_RADIUS;
  WindowMoments sum = moments_of(0.0f, 0.0f);
  UNROLL
  for (u32 k = WINDOW_RADIUS; k > 0u; --k) {
    const WindowMoments pair = add_moments(load_column(centre - k), load_column(centre + k));
    sum = add_moments(sum, times_tap(pair, k));
  }
  return add_moments(sum, times_tap(load_column(centre), 0u));
}

DIALECT_END

#endif
