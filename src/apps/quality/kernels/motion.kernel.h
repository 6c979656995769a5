// The summed magnitude of the blurred difference between two reference frames.
#define TOTAL_COUNT kMotionTotals
#define STRIP_RADIUS kMotionRadius
#define STRIP_PLANES 1u
#include "apps/quality/kernels/strip.h"
#include "apps/quality/kernels/totals.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, StripArgs args) {
  Strip strip = start_strip(launch, args, kRepeatNeither);
  i32 sum = 0;
  for (; strip.top < strip.end; strip.top += kRun) {
    slide(strip, args.planes);
    Line change;
    UNROLL
    for (u32 i = 0u; i < kLineLength; ++i) change.at[i] = sub(strip.x.at[i], strip.y.at[i]);
    const Run columns = filtered(change, kMotionFilter);
    UNROLL
    for (u32 i = 0u; i < kRun; ++i) share(0u, i, round_with(columns.at[i], args.rounding));
    group_barrier();
    if (has_run() && strip.top + row_in_step() < args.planes.height) {
      const Run run = filtered(shared_line(0u), kMotionFilter);
      UNROLL
      for (u32 i = 0u; i < kRun; ++i) {
        const f32 blurred = round_with(run.at[i], args.rounding);
        const bool counts = strip.left + kRun * run_in_row() + i < args.planes.width;
        sum += counts ? nearest_int(mul(magnitude(blurred), kMotionUnits)) : 0;
      }
    }
    group_barrier();
  }
  contribute(0u, sum);
  publish_contributions(args.totals);
}

DIALECT_END
