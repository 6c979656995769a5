// Takes the local mean from SpEED's planes, and sums the moments of the details in a sliding block.
#include "apps/quality/kernels/lane.h"
#include "apps/quality/kernels/wide_atomic.h"

DIALECT_BEGIN

#include "apps/quality/math/speed-inl.h"

const u32 kStagedWidth = kSpeedTileWidth + kBlockSide - 1u;
const u32 kStagedHeight = kSpeedTileHeight + kBlockSide - 1u;

SHARED_ARRAY(i32, sh_details, kGroupSize);

FUNCTION i32 detail_at(SpeedMomentsArgs args, u32 plane, u32 x, u32 y) {
  f32 around[9];
  UNROLL
  for (u32 i = 0u; i < 9u; ++i) {
    const u32 column = mirror(i32(x + i / 3u) - 1, args.shrunk_width, kRepeatNeither);
    const u32 row = mirror(i32(y + i % 3u) - 1, args.shrunk_height, kRepeatNeither);
    around[i] = load(args.shrunk, (plane * args.shrunk_height + row) * args.shrunk_width + column);
  }
  const f32 mean = local_mean(local_mean(around[0], around[1], around[2]),
                              local_mean(around[3], around[4], around[5]),
                              local_mean(around[6], around[7], around[8]));
  return i32(mul(sub(around[4], mean), args.units));
}

FUNCTION u32 cell_in_block(u32 i) { return i / kBlockSide * kStagedWidth + i % kBlockSide; }

FUNCTION void kernel_main(Launch launch, SpeedMomentsArgs args) {
  const u32 positions_across = args.width - (kBlockSide - 1u);
  const u32 positions_down = args.height - (kBlockSide - 1u);
  const u32 across = divide_up(positions_across, kSpeedTileWidth);
  const u32 plane = launch.group % kSpeedPlanes;
  const u32 left = launch.group / kSpeedPlanes % across * kSpeedTileWidth;
  const u32 top = launch.group / kSpeedPlanes / across * kSpeedTileHeight;

  const u32 column = group_lane() % kStagedWidth;
  const u32 row = group_lane() / kStagedWidth;
  const i32 detail = detail_at(args, plane, left + column, top + row);
  sh_details[group_lane()] = detail;
  // Tiles overlap, and the earlier one stores what they share.
  if (row < kStagedHeight && left + column < args.width && top + row < args.height &&
      (left == 0u || column >= kBlockSide - 1u) && (top == 0u || row >= kBlockSide - 1u)) {
    const u32 index = (plane * args.height + top + row) * args.width + left + column;
    store(args.totals, 2u * kSpeedPlanes * kSpeedTotals + index, u32(detail));
  }
  group_barrier();

  const u32 columns = min(positions_across - left, kSpeedTileWidth);
  const u32 rows = min(positions_down - top, kSpeedTileHeight);
  for (u32 total = group_lane(); total < kSpeedTotals; total += kGroupSize) {
    u32 higher = 0u;
    UNROLL
    for (u32 i = 1u; i <= kBlockSamples; ++i) higher += total >= pair_total(0u, i) ? 1u : 0u;
    const u32 first = cell_in_block(total - pair_total(0u, higher));
    const u32 second = cell_in_block(min(higher, kBlockSamples - 1u));
    i64 sum = 0l;
    for (u32 y = 0u; y < rows; ++y) {
      UNROLL
      for (u32 x = 0u; x < kSpeedTileWidth; ++x) {
        const i32 a = sh_details[first + y * kStagedWidth + x];
        const i32 b = sh_details[second + y * kStagedWidth + x];
        sum += i64(a) * i64(x >= columns ? 0 : higher == kBlockSamples ? 1 : b);
      }
    }
    add_to_total(args.totals, plane * kSpeedTotals + total, sum);
  }
}

DIALECT_END
