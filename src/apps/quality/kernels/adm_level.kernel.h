// The level ADM_LEVEL of ADM: the wavelet transform, decoupling, contrast masking, and the sums of
// cubes inside the border. A lane keeps ADM_ROWS coefficients of one column in registers, so the
// details never reach memory.
#define TOTAL_COUNT kAdmTotals
#define ADM_ROWS ADM_ROWS_OF_LEVEL(ADM_LEVEL)
#include "apps/quality/kernels/adm_lane.h"
#include "apps/quality/kernels/samples.h"
#include "apps/quality/kernels/totals.h"

DIALECT_BEGIN

const u32 kTileHeight = kAdmLaneRows * ADM_ROWS;
const u32 kTileCells = kAdmTileWidth * kTileHeight;
const u32 kSampleRows = 2u * ADM_ROWS + 2u;

// Sums over the bands: of the restored part, then of the additive part.
SHARED_ARRAY(f32, sh_sums, (2u * kTileCells));

// A frame's samples are centred, with 8 bits after the point.
FUNCTION i32 fixed_point_of(PlanePair planes, u32 stored) {
  if (SAMPLE_BITS == 32) return i32(stored);
  return i32(integer_of(planes, stored) << (SAMPLE_BITS == 8 ? 8u : 16u - planes.depth)) - 32768;
}

struct Transformed {
  i32 approximation[ADM_ROWS];
  AdmCoefficients details[ADM_ROWS];
};

FUNCTION Transformed transform(PlanePair planes, ConstBytePtr samples, i32 x, i32 top) {
  WaveletPair columns[4u * ADM_ROWS];
  UNROLL
  for (u32 c = 0u; c < 4u; ++c) {
    const u32 column = mirror(2 * x - 1 + i32(c), planes.width, kRepeatLast);
    i32 s[kSampleRows];
    UNROLL
    for (u32 r = 0u; r < kSampleRows; ++r) {
      const u32 row = mirror(2 * top - 1 + i32(r), planes.height, kRepeatLast);
      s[r] = fixed_point_of(planes, load_stored(samples, row * planes.stride + column));
    }
    UNROLL
    for (u32 r = 0u; r < ADM_ROWS; ++r) {
      columns[4u * r + c] = wavelet(s[2u * r], s[2u * r + 1u], s[2u * r + 2u], s[2u * r + 3u],
                                    step_down_columns(ADM_LEVEL));
    }
  }
  Transformed result;
  UNROLL
  for (u32 r = 0u; r < ADM_ROWS; ++r) {
    const u32 i = 4u * r;
    const WaveletPair of_low = wavelet(columns[i].low, columns[i + 1u].low, columns[i + 2u].low,
                                       columns[i + 3u].low, step_along_rows(ADM_LEVEL));
    const WaveletPair of_high = wavelet(columns[i].high, columns[i + 1u].high, columns[i + 2u].high,
                                        columns[i + 3u].high, step_along_rows(ADM_LEVEL));
    result.approximation[r] = of_low.low;
    result.details[r].horizontal = of_high.low;
    result.details[r].vertical = of_low.high;
    result.details[r].diagonal = of_high.high;
  }
  return result;
}

// Cells of `sh_sums` relative to a centre, mirrored at the edges of the plane.
struct Neighbours {
  i32 left;
  i32 right;
  i32 above;
  i32 under;
};

FUNCTION f32 sum_along_row(i32 i, Neighbours around) {
  return add_three(sh_sums[i + around.left], sh_sums[i], sh_sums[i + around.right]);
}

FUNCTION f32 threshold_at(u32 cell, Neighbours around) {
  const i32 i = i32(cell);
  return masking_threshold(sum_along_row(i + around.above, around), sum_along_row(i, around),
                           sum_along_row(i + around.under, around), sh_sums[i]);
}

FUNCTION f32 band_of(AdmBands bands, u32 band) {
  return band == 0u ? bands.horizontal : band == 1u ? bands.vertical : bands.diagonal;
}

struct Sums {
  i32 at[kAdmTotals];
};

FUNCTION void add_cube(INOUT(Sums) sums, u32 value, WideValue cubed) {
  sums.at[2u * value] += cubed.whole;
  sums.at[2u * value + 1u] += cubed.rest;
}

FUNCTION void add_cubes(INOUT(Sums) sums, AdmParts parts, u32 cell, Neighbours around,
                        AdmWeights weights) {
  const f32 over_additive = threshold_at(cell, around);
  const f32 over_restored = threshold_at(kTileCells + cell, around);
  UNROLL
  for (u32 band = 0u; band < 3u; ++band) {
    const WideValue cubed = widen(reference_cube(band_of(parts.reference, band), band, weights));
    add_cube(sums, band, cubed);
    sums.at[kAdmFinerTotal + band] += cubed.finer;
    add_cube(sums, 3u + band,
             widen(masked_cube(band_of(parts.restored, band), over_restored, weights)));
    add_cube(sums, 6u + band,
             widen(masked_cube(band_of(parts.additive, band), over_additive, weights)));
  }
}

FUNCTION void kernel_main(Launch launch, AdmTileArgs args) {
  const u32 width = (args.from.width + 1u) / 2u;
  const u32 height = (args.from.height + 1u) / 2u;
  const u32 across = divide_up(width, kAdmTileWidth - 2u);
  const u32 tile_x = launch.group % across * (kAdmTileWidth - 2u);
  const u32 tile_y = launch.group / across * (kTileHeight - 2u);
  const u32 column = group_lane() % kAdmTileWidth;
  const u32 first_row = group_lane() / kAdmTileWidth * ADM_ROWS;
  const u32 x = tile_x + column - 1u;
  const u32 top = tile_y + first_row - 1u;

  const Transformed reference = transform(args.from, args.from.reference, i32(x), i32(top));
  const Transformed distorted = transform(args.from, args.from.distorted, i32(x), i32(top));
  bool is_mine[ADM_ROWS];
  UNROLL
  for (u32 r = 0u; r < ADM_ROWS; ++r) {
    is_mine[r] = column - 1u < kAdmTileWidth - 2u && first_row + r - 1u < kTileHeight - 2u;
    if (ADM_LEVEL != 3u && is_mine[r] && x < width && top + r < height) {
      const u32 index = (top + r) * args.stride + x;
      store(args.approximation, index, u32(reference.approximation[r]));
      store(args.approximation, index + height * args.stride, u32(distorted.approximation[r]));
    }
  }
  if (tile_x + kAdmTileWidth - 2u <= args.border_x || tile_x >= width - args.border_x ||
      tile_y + kTileHeight - 2u <= args.border_y || tile_y >= height - args.border_y) {
    return;
  }

  AdmParts parts[ADM_ROWS];
  UNROLL
  for (u32 r = 0u; r < ADM_ROWS; ++r) {
    const u32 cell = (first_row + r) * kAdmTileWidth + column;
    parts[r] = decouple(reference.details[r], distorted.details[r], args.weights);
    sh_sums[cell] = band_sum(parts[r].restored);
    sh_sums[kTileCells + cell] = band_sum(parts[r].additive);
  }
  group_barrier();

  Sums sums;
  UNROLL
  for (u32 total = 0u; total < kAdmTotals; ++total) sums.at[total] = 0;
  UNROLL
  for (u32 r = 0u; r < ADM_ROWS; ++r) {
    const u32 y = top + r;
    if (is_mine[r] && x - args.border_x < width - 2u * args.border_x &&
        y - args.border_y < height - 2u * args.border_y) {
      Neighbours around;
      around.left = x == 0u ? 1 : -1;
      around.right = x + 1u == width ? 0 : 1;
      around.above = y == 0u ? i32(kAdmTileWidth) : -i32(kAdmTileWidth);
      around.under = y + 1u == height ? 0 : i32(kAdmTileWidth);
      add_cubes(sums, parts[r], (first_row + r) * kAdmTileWidth + column, around, args.weights);
    }
  }
  UNROLL
  for (u32 total = 0u; total < kAdmTotals; ++total) contribute(total, sums.at[total]);
  publish_contributions(args.totals);
}

DIALECT_END
