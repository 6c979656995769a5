// SSIM, or one scale of MS-SSIM and the planes of the next.
#define TOTAL_COUNT kSsimTotals
#define WINDOW_TAPS kSsimFilter
#define STRIP_RADIUS kSsimRadius
#define STRIP_PLANES 6u
#include "apps/quality/kernels/window_strip.h"

#include "apps/quality/kernels/totals.h"

DIALECT_BEGIN

FUNCTION f32 low_pass_at(Line line, u32 i) {
  return filtered_at(line, i, kMsSsimFilter, kMaxHalveRadius);
}

// Only windows that lie wholly inside the plane count.
FUNCTION bool window_fits(u32 centre, u32 size) {
  return centre - kSsimRadius < size - 2u * kSsimRadius;
}

FUNCTION void kernel_main(Launch launch, StripArgs args) {
  const bool has_next_scale = args.halved.width != 0u;
  Strip strip = start_strip(launch, args, kRepeatBoth);
  i32 luminance = 0;
  i32 contrast = 0;
  i32 structure = 0;
  i32 product = 0;
  for (; strip.top < strip.end; strip.top += kRun) {
    slide(strip, args.planes);
    const RunMoments columns = vertical_pass(strip.x, strip.y);
    UNROLL
    for (u32 i = 0u; i < kRun; ++i) share_moments(i, moments_at(columns, i));
    if (has_next_scale) halve_columns(strip.x, strip.y);
    group_barrier();
    if (has_run() && has_next_scale) halve_rows(args.halved, strip.left, strip.top);
    if (has_run() && window_fits(strip.top + row_in_step(), args.planes.height)) {
      const RunMoments run = horizontal_pass();
      UNROLL
      for (u32 i = 0u; i < kRun; ++i) {
        const WindowSpreads spreads = spreads_of(moments_at(run, i));
        const SsimLosses losses = ssim_losses(spreads, deviations_product(spreads));
        const bool counts = window_fits(strip.left + kRun * run_in_row() + i, args.planes.width);
        luminance += counts ? losses.luminance : 0;
        contrast += counts ? losses.contrast : 0;
        structure += counts ? losses.structure : 0;
        product += counts ? losses.product : 0;
      }
    }
    group_barrier();
  }
  contribute(0u, luminance);
  contribute(1u, contrast);
  contribute(2u, structure);
  contribute(3u, product);
  publish_contributions(args.totals);
}

DIALECT_END
