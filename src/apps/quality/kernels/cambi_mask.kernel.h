// CAMBI's first pass: 10-bit levels without dither, each flagged if its surroundings are smooth.
#include "apps/quality/kernels/planes.h"

DIALECT_BEGIN

// Each stage reads right of and below a cell, so all share one origin, kMaskRadius before the tile.
const u32 kStagedWidth = kMaskTileWidth + 2u * kMaskRadius + 2u;
const u32 kStagedCells = kStagedWidth * (kMaskTileHeight + 2u * kMaskRadius + 2u);
const u32 kRounds = (kStagedCells + kGroupSize - 1u) / kGroupSize;
const u32 kMaskSide = 2u * kMaskRadius + 1u;

SHARED_ARRAY(u32, sh_samples, (kRounds * kGroupSize));
SHARED_ARRAY(u32, sh_levels, kStagedCells);
SHARED_ARRAY(u32, sh_is_flat, kStagedCells);

FUNCTION bool has_margin(u32 cell, u32 margin) {
  return cell % kStagedWidth + margin < kStagedWidth && cell + margin * kStagedWidth < kStagedCells;
}

FUNCTION u32 flat_in_column(u32 top) {
  u32 count = 0u;
  UNROLL
  for (u32 row = 0u; row < kMaskSide; ++row) count += sh_is_flat[top + row * kStagedWidth];
  return count;
}

// Two neighbouring cells, whose squares share all but one column.
FUNCTION u32 flagged_pair(u32 corner, u32 threshold) {
  u32 common_part = 0u;
  UNROLL
  for (u32 column = 1u; column < kMaskSide; ++column)
    common_part += flat_in_column(corner + column);
  u32 pair = 0u;
  UNROLL
  for (u32 i = 0u; i < 2u; ++i) {
    const bool is_smooth = common_part + flat_in_column(corner + i * kMaskSide) > threshold;
    const u32 level = sh_levels[corner + kMaskRadius * (kStagedWidth + 1u) + i];
    pair |= (level | (is_smooth ? kCellIsSmooth : 0u)) << (16u * i);
  }
  return pair;
}

FUNCTION void kernel_main(Launch launch, CambiMaskArgs args) {
  const u32 width = args.to.width;
  const u32 height = args.to.height;
  const u32 across = divide_up(width, kMaskTileWidth);
  const u32 left = launch.group % across * kMaskTileWidth;
  const u32 top = launch.group / across * kMaskTileHeight;

  UNROLL
  for (u32 i = 0u; i < kRounds; ++i) {
    const u32 cell = i * kGroupSize + group_lane();
    const u32 x = min(max(left + cell % kStagedWidth, kMaskRadius) - kMaskRadius, width - 1u);
    const u32 y = min(max(top + cell / kStagedWidth, kMaskRadius) - kMaskRadius, height - 1u);
    const u32 stored = load_integer(args.luma, y * width + x, args.depth);
    sh_samples[cell] = ((stored << (16u - args.depth)) + 32u) >> 6;
  }
  group_barrier();
  for (u32 cell = group_lane(); cell < kStagedCells; cell += kGroupSize) {
    if (!has_margin(cell, 1u)) continue;
    const u32 sum = sh_samples[cell] + sh_samples[cell + 1u] + sh_samples[cell + kStagedWidth] +
                    sh_samples[cell + kStagedWidth + 1u];
    sh_levels[cell] = args.is_dithered != 0u ? sum / 4u : sh_samples[cell];
  }
  group_barrier();
  for (u32 cell = group_lane(); cell < kStagedCells; cell += kGroupSize) {
    if (!has_margin(cell, 2u)) continue;
    const bool is_inside = left + cell % kStagedWidth - kMaskRadius < width &&
                           top + cell / kStagedWidth - kMaskRadius < height;
    const u32 level = sh_levels[cell];
    const u32 changes = (level ^ sh_levels[cell + 1u]) | (level ^ sh_levels[cell + kStagedWidth]);
    sh_is_flat[cell] = is_inside && changes == 0u ? 1u : 0u;
  }
  group_barrier();

  const u32 column = group_lane() % (kMaskTileWidth / 2u) * 2u;
  const u32 lane_rows = kGroupSize / (kMaskTileWidth / 2u);
  for (u32 row = group_lane() / (kMaskTileWidth / 2u) * args.row_step; row < kMaskTileHeight;
       row += lane_rows * args.row_step) {
    if (left + column >= width || top + row >= height) continue;
    store(args.to.cells, ((top + row) * args.to.stride + left + column) / 2u,
          flagged_pair(row * kStagedWidth + column, args.flat_threshold));
  }
}

DIALECT_END
