// Finishes the top-k of a split row. Each of its workgroups keeps the same best candidates, and
// puts its share of them in their places, by counting those that come before.
#include "algorithms/top_k/kernels/level_selection.h"
#include "kernel/work_list.h"

DIALECT_BEGIN

SHARED_ARRAY(u32, sh_places, kGroupSize);

// The row's keys, with each candidate as a chosen block of one.
FUNCTION Level candidates_of(Launch launch, LongRowsArgs args, u32 row) {
  Level level;
  level.address = item_address(args.keys.address, row * args.row_length.bound);
  level.size = count_of(args.row_length);
  level.block_bits = 0u;
  level.is_top = false;
  level.chosen.address = args.candidates.address + u64(4u * row * kRowParts * args.results.sorted);
  level.blocks = read_counter(launch, args.first_counter + row);
  level.tiles = divide_up(level.blocks, kThresholdTileKeys);
  level.order = args.order;
  return level;
}

FUNCTION void kernel_main(Launch launch, LongRowsArgs args) {
  const TopKResults results = args.results;
  const u32 row_groups = launch.group_count / args.rows;
  const u32 row = launch.group / row_groups;
  const Level level = candidates_of(launch, args, row);
  sh_places[group_lane()] = 0u;
  const u32 most = with_slack(results.k) + results.k / 4u;
  const u32 count = select_in_level(level, place_of(kHighestRank, ~0u), results.k, most).count;
  group_barrier();

  const u32 share = max(divide_up(count, row_groups), 1u);
  const u32 helpers = kGroupSize / share;  // The lanes that count for one candidate.
  const u32 slot = launch.group % row_groups * share + group_lane() % share;
  if (slot < count && group_lane() / share < helpers) {
    const Place own = kept_at(slot);
    u32 before = 0u;
    for (u32 other = group_lane() / share; other < count; other += helpers) {
      before += is_within(own, kept_at(other)) ? 0u : 1u;
    }
    shared_atomic_add(sh_places[group_lane() % share], before);
  }
  group_barrier();

  if (group_lane() < share && slot < count && sh_places[group_lane()] < results.k) {
    write_result(results, row, sh_places[group_lane()], sh_kept_indices[slot], level.address);
  }
  if (global_lane(launch) == 0u) {
    store_if_present(results.count, 0u, args.rows * min(results.k, count));
  }
}

DIALECT_END
