// The downsweep of a radix pass, which ranks a tile's keys by shared-memory atomics. The tile is
// sorted by digit in shared memory first, so that the stores coalesce.
#include "algorithms/sort/kernels/atomic_order.h"
#include "algorithms/sort/kernels/task_queue.h"
#include "algorithms/sort/kernels/tile_scatter.h"

DIALECT_BEGIN

FUNCTION void scatter_tile(ScatterTilesArgs args, BinMap map, Tile tile) {
  const SortArrays arrays = args.arrays;
  // A partition leaves no earlier order to keep, and equal keys without values cannot be told
  // apart.
  const bool is_stable = args.ranks_suffice == 0u || tile.keeps_order;
  const TileShape by_teams = striped_shape(tile.count, kPacks, kTeamBits);
  const TileShape by_waves = full_shape(tile.count);
  const u64 from = keys_in(arrays, tile.location);
  Items keys;
  if (is_stable) {
    keys = load_tile(from, tile.start, by_teams, Item(0));
  } else {
    keys = load_tile(from, tile.start, by_waves, Item(0));
  }
  const u32 destination = first_destination(args.digit_rows, tile);

  const Words bins = bins_of(ordered_bits(keys, args.order), args.order, tile.digit, map);
  TileOrder order;
  if (is_stable) {
    order = order_stably(with_padding(bins, by_teams, kDigitValues - 1u), by_teams);
  } else {
    order = order_unstably(with_padding(bins, by_waves, kDigitValues), by_waves);
  }
  sh_digit_offsets[group_lane()] = destination - order.digit_start;

  // Moving the bins along costs less than finding them again.
  const Words positions = positions_in(order);
  exchange_keys(keys, by_waves, positions);
  exchange_words(order.places, by_waves, positions, own_indices(by_waves));
  const PackedPositions packed = pack_positions(positions);
  Words sorted_bins;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row)
    sorted_bins.of[row] = order.places.of[row] >> kPlaceDigitShift;
  const Words destinations = destinations_of(sorted_bins, by_waves);
  scatter_keys(arrays, tile, keys, destinations);
  if (arrays.value_bytes == 0u) return;
  scatter_values(arrays, tile, by_teams, packed, destinations);
}

FUNCTION void kernel_main(Launch launch, ScatterTilesArgs args) {
  const BinMap map = load_bin_map(args.bin_map);
  Turn turn = first_turn(launch, args.queue);
  for (; turn.task != kNoTask; turn = next_turn(launch, args.queue, turn)) {
    scatter_tile(args, map, fetch_tile(args.tiles, turn.task));
  }
}

DIALECT_END
