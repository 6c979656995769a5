// Top-k of a row of any length. The best k entries of a level lie in the blocks under the best k
// entries of the level above, so a workgroup descends the levels and reads only those.
//
// A row may be split among several workgroups. All choose the same blocks at the top, and each
// descends its share of them and lists its candidates for rank_candidates.
#include "algorithms/top_k/kernels/level_selection.h"
#include "kernel/work_list.h"

DIALECT_BEGIN

SHARED_ARRAY(u32, sh_first_candidate, 1u);

FUNCTION Level level_of(LongRowsArgs args, u32 row, u32 number, u32 chosen_blocks) {
  u64 array = args.keys.address;
  if (number != 0u) {
    array = item_address(args.minima.address,
                         args.rows * minima_below(args.row_length.bound, args.block_bits, number));
  }
  const u32 shift = number * args.block_bits;

  Level level;
  level.address = item_address(array, row * level_size(args.row_length.bound, shift));
  level.size = level_size(count_of(args.row_length), shift);
  level.block_bits = args.block_bits;
  level.is_top = number == args.levels;
  level.chosen.address = 0ul;
  level.blocks = level.is_top ? level_size(level.size, args.block_bits) : chosen_blocks;
  level.tiles = divide_up(level.blocks << args.block_bits, kThresholdTileKeys);
  level.order = args.order;
  if (number != 0u) {
    level.order.kind = kUnsignedKeys;
    level.order.descending = 0u;
  }
  return level;
}

FUNCTION void list_candidates(Launch launch, LongRowsArgs args, u32 row, u32 count) {
  if (group_lane() == 0u) {
    sh_first_candidate[0] = row * kRowParts * args.results.sorted +
                            add_to_counter(launch, args.first_counter + row, count);
  }
  group_barrier();
  for (u32 i = group_lane(); i < count; i += kGroupSize) {
    store_if_present(args.candidates, sh_first_candidate[0] + i, u32(sh_kept_indices[i]));
  }
}

FUNCTION void kernel_main(Launch launch, LongRowsArgs args) {
  if (exceeds_bound(args.row_length)) {
    if (group_lane() == 0u) fail(launch, kFailCountTooLarge);
    return;
  }
  const TopKResults results = args.results;
  const bool is_split = is_present(args.candidates);
  const u32 row = is_split ? launch.group / kRowParts : launch.group;
  Threshold kept;
  kept.last = place_of(kHighestRank, ~0u);
  kept.count = 0u;
  for (u32 step = 0u; step <= args.levels; ++step) {
    const u32 number = args.levels - step;
    const bool takes_share = is_split && step == 0u;
    u32 most = takes_share ? with_slack(results.k) : results.k;
    if (number == 0u) most = results.sorted;
    kept = select_in_level(level_of(args, row, number, kept.count), kept.last, results.k, most);
    group_barrier();
    if (number != 0u) {
      const u32 first = takes_share ? launch.group % kRowParts : 0u;
      const u32 stride = takes_share ? kRowParts : 1u;
      kept.count = divide_up(kept.count - min(kept.count, first), stride);
      for (u32 i = group_lane(); i < kept.count; i += kGroupSize) {
        sh_blocks[i] = sh_kept_indices[first + i * stride];
      }
      group_barrier();
      // The threshold holds below too, up to the end of its block.
      kept.last.index = ~(~kept.last.index << args.block_bits);
    }
  }
  if (is_split) {
    list_candidates(launch, args, row, kept.count);
    return;
  }

  const u32 wanted = min(results.k, kept.count);
  sort_kept(whole_group(), 0u, kept.count, results.sorted);
  write_results(results, whole_group(), 0u, wanted, row,
                item_address(args.keys.address, row * args.row_length.bound));
  if (global_lane(launch) == 0u) store_if_present(results.count, 0u, args.rows * wanted);
}

DIALECT_END
