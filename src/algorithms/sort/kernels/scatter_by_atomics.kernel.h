// The downsweep of a radix pass, which ranks a tile's keys by shared-memory atomics. The tile is
// sorted by digit in shared memory first, so that the stores coalesce.
#include "algorithms/sort/kernels/atomic_order.h"
#include "algorithms/sort/kernels/task_queue.h"
#include "algorithms/sort/kernels/tile_scatter.h"

DIALECT_BEGIN

SHARED_ARRAY(u32, sh_next_positions, kDigitValues);
SHARED_ARRAY(u32, sh_commonest, 1u);  // The highest `count << kDigitBits | digit`.

FUNCTION Words bins_of_keys(Items keys, KeyOrder order, BinMap map, Tile tile) {
  return bins_of(ordered_bits(keys, order), order, tile.digit, map);
}

// Keys with equal digits end in the order that their atomics ran in. The digits' starts come from
// the upsweep's counts, while the keys are still on their way.
FUNCTION void place_unstably(ScatterTilesArgs args, BinMap map, Tile tile, DigitRun run) {
  const TileShape shape = full_shape(tile.count);
  const Items keys = load_tile(keys_in(args.arrays, tile.location), tile.start, shape, Item(0));
  if (group_lane() == 0u) sh_commonest[0] = 0u;
  const u32 start = group_sum(run.count).before;
  shared_atomic_max(sh_commonest[0], run.count << kDigitBits | group_lane());
  sh_next_positions[group_lane()] = start;
  sh_digit_offsets[group_lane()] = run.destination - start;
  group_barrier();
  Words places = with_padding(bins_of_keys(keys, args.order, map, tile), shape, kDigitValues);

  // Atomics on one address take turns, so a lane takes just one for the commonest digit.
  const u32 commonest = sh_commonest[0] % kDigitValues;
  u32 common_keys = 0u;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) common_keys += places.of[row] == commonest ? 1u : 0u;
  u32 next = 0u;
  if (common_keys != 0u) next = shared_atomic_add(sh_next_positions[commonest], common_keys);
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    const u32 bin = places.of[row];
    places.of[row] = bin == commonest ? next : index_at(shape, row);
    next += bin == commonest ? 1u : 0u;
    if (bin != commonest && bin != kDigitValues) {
      places.of[row] = shared_atomic_add(sh_next_positions[bin], 1u);
    }
  }
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    put_item(places.of[row], keys.of[row]);
  }
}

FUNCTION TileShape by_teams(Tile tile) { return striped_shape(tile.count, kPacks, kTeamBits); }

FUNCTION PackedPositions place_stably(ScatterTilesArgs args, BinMap map, Tile tile, DigitRun run) {
  const TileShape shape = by_teams(tile);
  const Items keys = load_tile(keys_in(args.arrays, tile.location), tile.start, shape, Item(0));
  const Words bins = bins_of_keys(keys, args.order, map, tile);
  const TileOrder order = order_stably(with_padding(bins, shape, kDigitValues - 1u), shape);
  sh_digit_offsets[group_lane()] = run.destination - order.digit_start;
  const Words positions = positions_in(order);
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) put_item(positions.of[row], keys.of[row]);
  return pack_positions(positions);
}

FUNCTION void scatter_tile(ScatterTilesArgs args, BinMap map, u32 task) {
  const Tile tile = fetch_tile(args.tiles, task);
  if (tile.count == 0u) return;
  const DigitRun run = own_digit_run(args, tile, task);
#ifdef KEYS_ALONE
  // A partition leaves no earlier order to keep, and equal keys cannot be told apart.
  if (args.ranks_suffice != 0u && !tile.keeps_order) {
    place_unstably(args, map, tile, run);
  } else {
    place_stably(args, map, tile, run);
  }
#else
  const PackedPositions positions = place_stably(args, map, tile, run);
#endif
  group_barrier();

  const TileShape shape = full_shape(tile.count);
  Items keys;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) keys.of[row] = get_item(index_at(shape, row));
  const Words destinations = destinations_of(bins_of_keys(keys, args.order, map, tile), shape);
  scatter_keys(args.arrays, tile, keys, destinations);
#ifndef KEYS_ALONE
  scatter_values(args.arrays, tile, by_teams(tile), positions, destinations);
#endif
}

FUNCTION void kernel_main(Launch launch, ScatterTilesArgs args) {
  const BinMap map = load_bin_map(args.bin_map);
  for (u32 task = launch.group; task != kNoTask; task = next_task(launch, task)) {
    scatter_tile(args, map, task);
  }
}

DIALECT_END
