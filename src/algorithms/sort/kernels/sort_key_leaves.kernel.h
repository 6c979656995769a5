// Sorts each leaf of a sort whose ranks suffice, and which has no segments. Equal ranks cannot be
// told apart, so the ranks themselves go into cells and through the network.
#include "algorithms/sort/kernels/cell_order.h"
#include "algorithms/sort/kernels/leaf_passes.h"
#include "algorithms/sort/kernels/task_queue.h"

#define Entry Item
#define get_entry get_item
#define put_entry put_item
#define entry_origin(first) Item(0)
#include "algorithms/sort/kernels/cell_network.h"

DIALECT_BEGIN

// Past this, the network's phases cost more than radix passes.
const u32 kMaxCellKeys = 32u * kBlockEntries;

// Returns false, with nothing written, if a cell is too full.
FUNCTION bool sort_by_cells(SortArrays arrays, KeyOrder order, Leaf leaf) {
  const TileShape shape = full_shape(leaf.count);
  const u64 from = keys_in(arrays, leaf.location);
  Items ranks = ordered_bits(load_leaf(from, leaf), order);
  const Spread spread = spread_of(ranks, from, leaf, order);
  if (spread.range != 0u) {
    Words states;
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      states.of[row] = u32(interpolate(ranks.of[row], spread, kCells) >> 32) << kCellShift;
    }
    const u32 fullest = count_into_cells(states, shape);
    const bool cells_mix_ranks = spread.dropped_bits != 0u || spread.range > kCells / 2u;
    if (cells_mix_ranks && fullest > kMaxCellKeys) return false;

    look_up_starts(states, shape);
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      const u32 position = (states.of[row] >> kCellShift) + (states.of[row] & kBelowCell);
      put_item(padded(position), holds_key(shape, row) ? ranks.of[row] : ~Item(0));
    }
    sort_within_cells(leaf.count, cells_mix_ranks ? fullest : 0u);
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) ranks.of[row] = get_item(padded_index_at(shape, row));
  }
  store_keys(arrays.output_keys.address, leaf.start, shape, keys_of_ranks(ranks, order));
  return true;
}

FUNCTION void kernel_main(Launch launch, SortLeavesArgs args) {
  args.arrays = with_keys_alone(args.arrays);
  args.order.begin_bit = 0u;
  args.order.bit_count = u32(ITEM_BITS);
  for (u32 task = launch.group; task != kNoTask; task = next_task(launch, task)) {
    clear_cells();
    if (!sort_by_cells(args.arrays, args.order, leaf_of(fetch_task(args.leaves, task)))) {
      Leaf leaf = current_leaf();
      leaf.segment_count = 1u;
      sort_by_passes(args.arrays, args.order, leaf);
    }
  }
}

DIALECT_END
