// Learns whether a right key repeats, and sizes a grid by that.
#include "algorithms/hash/kernels/join_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, PlanJoinArgs args) {
  if (group_lane() != 0u) return;
  const u32 right_count = count_of(args.right_count);
  const bool repeats = load(args.index.table.words, kSizeWord) != right_count;
  store(args.index.sorted_count, 0u, repeats ? right_count : 0u);
  const u32 lanes = repeats ? count_of(args.lanes_if_repeated) : count_of(args.lanes_if_distinct);
  set_grid(launch, args.grid_record, divide_up(lanes, kGroupSize));
}

DIALECT_END
