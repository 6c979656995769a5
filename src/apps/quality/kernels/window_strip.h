// What SSIM and VIF share: the five moments of each window of a strip, and the next scale, which is
// made from the same samples. The kernel also defines WINDOW_TAPS and `low_pass_at`.
#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_WINDOW_STRIP_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_WINDOW_STRIP_H

#include "apps/quality/kernels/strip.h"

DIALECT_BEGIN

#include "apps/quality/math/windows-inl.h"

// Planes 0 to 4 hold the moments. This one has rows 0 and 2 of the reference, then of the other.
const u32 kHalvedPlane = 5u;

FUNCTION f32 low_pass_at(Line line, u32 i);

struct RunMoments {
  Run x;
  Run y;
  Run xx;
  Run yy;
  Run xy;
};

FUNCTION WindowMoments moments_at(RunMoments run, u32 i) {
  WindowMoments m;
  m.x = run.x.at[i];
  m.y = run.y.at[i];
  m.xx = run.xx.at[i];
  m.yy = run.yy.at[i];
  m.xy = run.xy.at[i];
  return m;
}

FUNCTION Line products(Line a, Line b) {
  UNROLL
  for (u32 i = 0u; i < kLineLength; ++i) a.at[i] = mul(a.at[i], b.at[i]);
  return a;
}

FUNCTION RunMoments vertical_pass(Line x, Line y) {
  RunMoments run;
  run.x = filtered(x, WINDOW_TAPS);
  run.y = filtered(y, WINDOW_TAPS);
  run.xx = filtered(products(x, x), WINDOW_TAPS);
  run.yy = filtered(products(y, y), WINDOW_TAPS);
  run.xy = filtered(products(x, y), WINDOW_TAPS);
  return run;
}

FUNCTION void share_moments(u32 row, WindowMoments m) {
  share(0u, row, m.x);
  share(1u, row, m.y);
  share(2u, row, m.xx);
  share(3u, row, m.yy);
  share(4u, row, m.xy);
}

FUNCTION RunMoments horizontal_pass() {
  RunMoments run;
  run.x = filtered(shared_line(0u), WINDOW_TAPS);
  run.y = filtered(shared_line(1u), WINDOW_TAPS);
  run.xx = filtered(shared_line(2u), WINDOW_TAPS);
  run.yy = filtered(shared_line(3u), WINDOW_TAPS);
  run.xy = filtered(shared_line(4u), WINDOW_TAPS);
  return run;
}

FUNCTION void halve_columns(Line x, Line y) {
  share(kHalvedPlane, 0u, low_pass_at(x, 0u));
  share(kHalvedPlane, 1u, low_pass_at(x, 2u));
  share(kHalvedPlane, 2u, low_pass_at(y, 0u));
  share(kHalvedPlane, 3u, low_pass_at(y, 2u));
}

FUNCTION void halve_rows(FloatPlanes to, u32 left, u32 top) {
  const Line line = shared_line(kHalvedPlane);
  const F32Ptr plane = F32Ptr(row_in_step() < 2u ? to.reference.address : to.distorted.address);
  const u32 x = left / 2u + 2u * run_in_row();
  const u32 y = top / 2u + row_in_step() % 2u;
  const f32 first = low_pass_at(line, 0u);
  const f32 second = low_pass_at(line, 2u);
  if (y < to.height && x < to.width) store(plane, y * to.stride + x, first);
  if (y < to.height && x + 1u < to.width) store(plane, y * to.stride + x + 1u, second);
}

DIALECT_END

#endif
