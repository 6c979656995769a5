// The downsweep of a radix pass, which ranks a tile's keys by ballots. The tile is sorted by digit
// in shared memory first, so that the stores coalesce.
#include "algorithms/sort/kernels/ballot_order.h"
#include "algorithms/sort/kernels/task_queue.h"
#include "algorithms/sort/kernels/tile_scatter.h"

DIALECT_BEGIN

FUNCTION void scatter_tile(ScatterTilesArgs args, u32 task) {
  const Tile tile = fetch_tile(args.tiles, task);
  if (tile.count == 0u) return;
  const SortArrays arrays = args.arrays;
  const TileShape shape = full_shape(tile.count);
  Items keys = load_keys(keys_in(arrays, tile.location), tile.start, shape, Item(0));
  const u32 destination = own_digit_run(args, tile, task).destination;

  const TileOrder order =
      order_tile(digits_of(keys, args.order, shape, tile.digit), shape, tile.digit.mask);
  sh_digit_offsets[group_lane()] = destination - order.digit_start;
  exchange_keys(keys, shape, order.positions);
  const PackedPositions positions = pack_positions(order.positions);

  const Digits packed = digits_of(keys, args.order, shape, tile.digit);
  Words digits;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) digits.of[row] = digit_in_row(packed, row);
  const Words destinations = destinations_of(digits, shape);
  scatter_keys(arrays, tile, keys, destinations);
  if (arrays.value_bytes != 0u) scatter_values(arrays, tile, shape, positions, destinations);
}

FUNCTION void kernel_main(Launch launch, ScatterTilesArgs args) {
  for (u32 task = launch.group; task != kNoTask; task = next_task(launch, task)) {
    scatter_tile(args, task);
  }
}

DIALECT_END
