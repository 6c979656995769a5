// A workgroup filters a strip of two planes, kRun rows at a step. Each lane keeps the samples of
// one column in registers and filters them into shared memory. Then it filters a run of kRun
// outputs along one row. The kernel defines STRIP_RADIUS, STRIP_PLANES and SAMPLE_BITS first.
#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_STRIP_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_STRIP_H

#include "apps/quality/kernels/samples.h"

DIALECT_BEGIN

const u32 kLineLength = kRun + 2u * STRIP_RADIUS;
const u32 kLanesAcross = kGroupSize / kRun;

// What a run of outputs is made from, down a column or along a row.
struct Line {
  f32 at[kLineLength];
};

struct Run {
  f32 at[kRun];
};

// A run's line starts on a multiple of 16 bytes, so compilers read it four cells at a time.
SHARED_ARRAY(i32, sh_rows, (STRIP_PLANES * kRun * kGroupSize));

struct Strip {
  u32 left;
  u32 top;  // Of this step.
  u32 end;
  u32 column;
  u32 repeats;
  Line x;  // The reference.
  Line y;
  u32 coming_x[kRun];  // Read a step ahead, so that nothing waits for them.
  u32 coming_y[kRun];
};

FUNCTION u32 index_in_column(PlanePair planes, u32 column, u32 row_plus_radius, u32 repeats) {
  const i32 row = i32(row_plus_radius) - i32(STRIP_RADIUS);
  return mirror(row, planes.height, repeats) * planes.stride + column;
}

FUNCTION void read_ahead(INOUT(Strip) strip, PlanePair planes, u32 top) {
  UNROLL
  for (u32 i = 0u; i < kRun; ++i) {
    const u32 index =
        index_in_column(planes, strip.column, top + 2u * STRIP_RADIUS + i, strip.repeats);
    strip.coming_x[i] = load_stored(planes.reference, index);
    strip.coming_y[i] = load_stored(planes.distorted, index);
  }
}

FUNCTION Strip start_strip(Launch launch, StripArgs args, u32 repeats) {
  const PlanePair planes = args.planes;
  const u32 across = divide_up(planes.width, kStripWidth);
  Strip strip;
  strip.left = launch.group % across * kStripWidth;
  strip.top = launch.group / across * args.steps * kRun;
  strip.end = min(strip.top + args.steps * kRun, planes.height);
  strip.column = mirror(i32(strip.left + group_lane()) - i32(STRIP_RADIUS), planes.width, repeats);
  strip.repeats = repeats;
  UNROLL
  for (u32 i = 0u; i < 2u * STRIP_RADIUS; ++i) {
    const u32 index = index_in_column(planes, strip.column, strip.top + i, repeats);
    strip.x.at[kRun + i] = real_of(planes, load_stored(planes.reference, index));
    strip.y.at[kRun + i] = real_of(planes, load_stored(planes.distorted, index));
  }
  read_ahead(strip, planes, strip.top);
  return strip;
}

// Brings `x` and `y` to the rows of this step.
FUNCTION void slide(INOUT(Strip) strip, PlanePair planes) {
  UNROLL
  for (u32 i = 0u; i < 2u * STRIP_RADIUS; ++i) {
    strip.x.at[i] = strip.x.at[i + kRun];
    strip.y.at[i] = strip.y.at[i + kRun];
  }
  UNROLL
  for (u32 i = 0u; i < kRun; ++i) {
    strip.x.at[2u * STRIP_RADIUS + i] = real_of(planes, strip.coming_x[i]);
    strip.y.at[2u * STRIP_RADIUS + i] = real_of(planes, strip.coming_y[i]);
  }
  if (strip.top + kRun < strip.end) read_ahead(strip, planes, strip.top + kRun);
}

FUNCTION f32 pair_around(Line line, u32 i, u32 k) {
  return add(line.at[i + STRIP_RADIUS - k], line.at[i + STRIP_RADIUS + k]);
}

FUNCTION f32 filtered_at(Line line, u32 i, u32 taps, u32 radius) {
  f32 sum = mul(pair_around(line, i, radius), filter_tap(taps, radius));
  UNROLL
  for (u32 k = STRIP_RADIUS - 1u; k > 0u; --k) {
    if (k < radius) sum = mul_add(pair_around(line, i, k), filter_tap(taps, k), sum);
  }
  return mul_add(line.at[i + STRIP_RADIUS], filter_tap(taps, 0u), sum);
}

FUNCTION Run filtered(Line line, u32 taps) {
  Run run;
  UNROLL
  for (u32 i = 0u; i < kRun; ++i) run.at[i] = filtered_at(line, i, taps, STRIP_RADIUS);
  return run;
}

FUNCTION i32 q8_sum_at(Line line, u32 i, u32 taps, u32 radius) {
  i32 sum = add_q8_term(0, line.at[i + STRIP_RADIUS], taps, 0u);
  UNROLL
  for (u32 k = STRIP_RADIUS; k > 0u; --k) {
    if (k <= radius) sum = add_q8_term(sum, pair_around(line, i, k), taps, k);
  }
  return sum;
}

FUNCTION u32 row_in_step() { return group_lane() / kLanesAcross; }
FUNCTION u32 run_in_row() { return group_lane() % kLanesAcross; }

FUNCTION void share_bits(u32 plane, u32 row, i32 bits) {
  sh_rows[(plane * kRun + row) * kGroupSize + group_lane()] = bits;
}

FUNCTION void share(u32 plane, u32 row, f32 value) { share_bits(plane, row, bits_of(value)); }

// The rest is for lanes that have a run, after a barrier.
FUNCTION bool has_run() { return run_in_row() < kStripWidth / kRun; }

FUNCTION i32 shared_bits(u32 plane, u32 i) {
  return sh_rows[(plane * kRun + row_in_step()) * kGroupSize + run_in_row() * kRun + i];
}

FUNCTION Line shared_line(u32 plane) {
  Line line;
  UNROLL
  for (u32 i = 0u; i < kLineLength; ++i) line.at[i] = from_bits(shared_bits(plane, i));
  return line;
}

DIALECT_END

#endif
