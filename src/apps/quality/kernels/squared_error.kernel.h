// PSNR's sum over one plane.
#define TOTAL_COUNT kSquaredErrorTotals
#include "apps/quality/kernels/planes.h"
#include "apps/quality/kernels/totals.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, SquaredErrorArgs args) {
  u32 low = 0u;
  u32 high = 0u;
  for (u32 row = 0u; row < kSquaredErrorRounds; ++row) {
    const u32 i = (launch.group * kSquaredErrorRounds + row) * kGroupSize + group_lane();
    if (i < args.count) {
      const u32 gap = load_integer(args.reference, args.first + i, args.depth) -
                      load_integer(args.distorted, args.first + i, args.depth);
      low += (gap * gap) & 0xFFFFu;
      high += (gap * gap) >> 16;
    }
  }
  contribute(0u, i32(low));
  contribute(1u, i32(high));
  publish_contributions(args.totals);
}

DIALECT_END
