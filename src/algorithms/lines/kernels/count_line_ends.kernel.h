// Counts the lines that end in each tile.
#include "algorithms/lines/kernels/text_piece.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, CountLineEndsArgs args) {
  const u32 total = group_sum(popcount(load_piece(launch, args.text).line_ends)).total;
  if (group_lane() == 0u) store(args.tile_totals, launch.group, total);
}

DIALECT_END
