// Scans each tile, starting from the total of the tiles before it. The whole tile is in shared
// memory before any result is stored, so it can work in place.
#include "algorithms/scan/kernels/group_combine.h"

DIALECT_BEGIN

SHARED_ARRAY(Item, sh_tile, kScanTileItems + kScanTileItems / 32u);

// One word of padding every 32 avoids bank conflicts when each lane reads consecutive items.
FUNCTION u32 tile_slot(u32 index) { return index + index / 32u; }

FUNCTION void kernel_main(Launch launch, ScanTilesArgs args) {
  const ScanRule rule = args.rule;
  const u32 count = count_of(args.count);
  const u32 tile_start = launch.group * kScanTileItems;

  UNROLL
  for (u32 row = 0u; row < kScanItemsPerLane; ++row) {
    const u32 index = row * kGroupSize + group_lane();
    sh_tile[tile_slot(index)] = load_flipped(args.items, tile_start + index, count, rule);
  }
  group_barrier();

  const u32 run_start = group_lane() * kScanItemsPerLane;
  Item run_total = Item(0);
  UNROLL
  for (u32 i = 0u; i < kScanItemsPerLane; ++i) {
    run_total = combine(rule, run_total, sh_tile[tile_slot(run_start + i)]);
  }
  const Item prefix = load_or(args.tile_prefixes, launch.group, Item(rule.flip)) ^ Item(rule.flip);
  Item running = combine(rule, prefix, group_exclusive_scan(rule, run_total));
  UNROLL
  for (u32 i = 0u; i < kScanItemsPerLane; ++i) {
    const Item inclusive = combine(rule, running, sh_tile[tile_slot(run_start + i)]);
    sh_tile[tile_slot(run_start + i)] = rule.inclusive != 0u ? inclusive : running;
    running = inclusive;
  }
  group_barrier();

  UNROLL
  for (u32 row = 0u; row < kScanItemsPerLane; ++row) {
    const u32 index = row * kGroupSize + group_lane();
    const Item result = sh_tile[tile_slot(index)] ^ Item(rule.flip);
    if (tile_start + index < count)
      store(ItemPtr(args.results.address), tile_start + index, result);
  }
  if (group_lane() == kGroupSize - 1u) store_if_present(args.total, 0u, running ^ Item(rule.flip));
}

DIALECT_END
