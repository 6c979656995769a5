// Reduces each tile to one value: the upsweep of a reduce-then-scan.
#include "algorithms/scan/kernels/group_combine.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ReduceTilesArgs args) {
  const u32 count = count_of(args.count);
  const u32 first = launch.group * kScanTileItems + group_lane();

  Item own = Item(0);
  UNROLL
  for (u32 row = 0u; row < kScanItemsPerLane; ++row) {
    const Item item = load_flipped(args.items, first + row * kGroupSize, count, args.rule);
    own = combine(args.rule, own, item);
  }
  const Item inclusive = combine(args.rule, group_exclusive_scan(args.rule, own), own);

  if (group_lane() != kGroupSize - 1u) return;
  store(ItemPtr(args.tile_totals.address), launch.group, inclusive ^ Item(args.rule.flip));
  if (launch.group == 0u) store_if_present(args.tile_count, 0u, launch.group_count);
}

DIALECT_END
