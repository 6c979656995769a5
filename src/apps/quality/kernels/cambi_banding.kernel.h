// Each smooth pixel's banding, from how many smooth pixels of its window have each nearby level.
// Smooth regions are made of runs of one level, so a lane crosses its window a run at a time.
#define TOTAL_COUNT 1u
#include "apps/quality/kernels/cells.h"
#include "apps/quality/kernels/totals.h"
#include "kernel/group_any.h"

DIALECT_BEGIN

#include "apps/quality/math/cambi-inl.h"

// A staged cell is 16 bits: its level, and above that the length of its run to the right.
const u32 kUncounted = 0x3FFu;
const u32 kLengthShift = 10u;
const u32 kLongestRun = 63u;
// Odd, so that the lanes which each take a row use different banks.
const u32 kRowWords = kBandingTileWidth / 2u + kMaxCambiRadius + 1u;
const u32 kLaneRows = kGroupSize / kBandingTileWidth;
const u32 kLanePixels = kBandingTileHeight / kLaneRows;
const u32 kLoadsInFlight = 4u;

SHARED_ARRAY(u32, sh_runs, (kRowWords * (kBandingTileHeight + 2u * kMaxCambiRadius)));
SHARED_ARRAY(u32, sh_bins, kBandingBins);

FUNCTION u32 counted_level(CellPlane plane, u32 x, u32 y) {
  const u32 level =
      load_cell(plane, min(x, plane.width - 1u), min(y, plane.height - 1u)) ^ kCellIsSmooth;
  return x < plane.width && y < plane.height && level <= kBrightestCounted ? level : kUncounted;
}

FUNCTION void stage_runs(CellPlane plane, u32 left, u32 top, u32 radius) {
  const u32 words = kBandingTileWidth / 2u + radius;
  const u32 rows = kBandingTileHeight + 2u * radius;
  for (u32 word = group_lane() % 32u; word < words; word += 32u) {
    for (u32 first = group_lane() / 32u; first < rows; first += kLoadsInFlight * kLaneRows) {
      u32 pairs[kLoadsInFlight];
      UNROLL
      for (u32 i = 0u; i < kLoadsInFlight; ++i) {
        const u32 x = left + 2u * word - radius;
        const u32 y = top + first + i * kLaneRows - radius;
        pairs[i] = counted_level(plane, x, y) | (counted_level(plane, x + 1u, y) << 16);
      }
      UNROLL
      for (u32 i = 0u; i < kLoadsInFlight; ++i) {
        const u32 row = first + i * kLaneRows;
        if (row < rows) sh_runs[row * kRowWords + word] = pairs[i];
      }
    }
  }
  group_barrier();
  if (group_lane() < rows) {
    u32 next_level = kUncounted;
    u32 run = 0u;
    for (u32 word = words; word > 0u; --word) {
      const u32 index = group_lane() * kRowWords + word - 1u;
      const u32 pair = sh_runs[index];
      const u32 second = (pair >> 16) == next_level ? min(run + 1u, kLongestRun) : 1u;
      next_level = pair & kUncounted;
      run = (pair >> 16) == next_level ? min(second + 1u, kLongestRun) : 1u;
      sh_runs[index] = pair | (run << kLengthShift) | (second << (16u + kLengthShift));
    }
  }
  group_barrier();
}

// The counts of the nine levels around a pixel's. A row's take 7 bits each of one word. The
// window's need 14, so they are dealt to the even and the odd ones, and the last.
struct Counts {
  u64 even;
  u64 odd;
  u32 last;
};

FUNCTION f32 count_of_level(Counts counts, u32 i) {
  if (i == 2u * kCambiSteps) return f32(counts.last);
  return f32(u32((i % 2u == 0u ? counts.even : counts.odd) >> (i / 2u * 14u)) & 0x3FFFu);
}

FUNCTION Counts count_window(u32 level, u32 left, u32 top, u32 side) {
  const u64 alternate_fields = 0x1FC07F01FC07Ful;
  Counts counts;
  counts.even = 0ul;
  counts.odd = 0ul;
  counts.last = 0u;
  for (u32 row = top; row < top + side; ++row) {
    u64 in_row = 0ul;
    u32 x = left;
    while (x < left + side) {
      const u32 cell = sh_runs[row * kRowWords + x / 2u] >> (16u * (x % 2u));
      const u32 run = min((cell >> kLengthShift) & kLongestRun, left + side - x);
      // Other levels fall in the top bit, which is never read.
      in_row += u64(run) << (7u * min((cell & kUncounted) + kCambiSteps - level, 9u));
      x += run;
    }
    counts.even += in_row & alternate_fields;
    counts.odd += (in_row >> 7) & alternate_fields;
    counts.last += u32(in_row >> 56) & 0x7Fu;
  }
  return counts;
}

FUNCTION i32 banding_of(u32 level, Counts counts, CambiBandingArgs args) {
  const f32 same = count_of_level(counts, kCambiSteps);
  BandingStep steps[kCambiSteps];
  UNROLL
  for (u32 levels = 1u; levels <= kCambiSteps; ++levels) {
    const f32 other = max(count_of_level(counts, kCambiSteps - levels),
                          count_of_level(counts, kCambiSteps + levels));
    steps[levels - 1u] = banding_step(f32(level), same, other, levels, args.darkest_visible);
  }
  return banding_from(stronger(stronger(steps[0], steps[1]), stronger(steps[2], steps[3])), same,
                      args.units);
}

FUNCTION void kernel_main(Launch launch, CambiBandingArgs args) {
  const u32 across = divide_up(args.plane.width, kBandingTileWidth);
  const u32 left = launch.group % across * kBandingTileWidth;
  const u32 top = launch.group / across * kBandingTileHeight;
  const u32 column = group_lane() % kBandingTileWidth;
  const u32 first_row = group_lane() / kBandingTileWidth;

  u32 levels[kLanePixels];
  u32 least = kUncounted;
  UNROLL
  for (u32 i = 0u; i < kLanePixels; ++i) {
    levels[i] = counted_level(args.plane, left + column, top + first_row + i * kLaneRows);
    least = min(least, levels[i]);
  }
  if (!group_any(least != kUncounted)) return;

  for (u32 bin = group_lane(); bin < kBandingBins; bin += kGroupSize) sh_bins[bin] = 0u;
  stage_runs(args.plane, left, top, args.radius);
  i32 sum = 0;
  UNROLL
  for (u32 i = 0u; i < kLanePixels; ++i) {
    if (levels[i] != kUncounted) {
      const Counts counts =
          count_window(levels[i], column, first_row + i * kLaneRows, 2u * args.radius + 1u);
      const i32 banding = banding_of(levels[i], counts, args);
      const u32 bin = min(u32(banding_bin(banding)), kBandingBins - 1u);
      if (bin != 0u) shared_atomic_add(sh_bins[bin], 1u);
      sum += banding;
    }
  }
  contribute(0u, sum);
  publish_contributions(args.totals);
  for (u32 bin = group_lane(); bin < kBandingBins; bin += kGroupSize) {
    if (sh_bins[bin] != 0u) atomic_add(args.totals, 2u + bin, sh_bins[bin]);
  }
}

DIALECT_END
