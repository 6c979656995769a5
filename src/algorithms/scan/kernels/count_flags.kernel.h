// Counts the flagged items of each tile.
#include "algorithms/scan/kernels/tile_flags.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, CountFlagsArgs args) {
  const u32 bits = load_flag_bits(launch, args.flags, count_of(args.count));
  const u32 total = group_sum(popcount(bits)).total;
  if (group_lane() != 0u) return;
  store(args.tile_totals, launch.group, total);
  if (launch.group == 0u) store(args.tile_count, 0u, launch.group_count);
}

DIALECT_END
