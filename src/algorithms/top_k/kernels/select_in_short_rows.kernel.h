// Top-k of rows that fit in a team's registers. Only the keys within a threshold are sorted.
#include "algorithms/top_k/kernels/find_threshold.h"

DIALECT_BEGIN

FUNCTION HeldKeys load_row(Team team, u64 row_address, u32 length, KeyOrder order) {
  HeldKeys held;
  held.mask = mask_below(length, team.lane, team.size);
  LaneKeys keys;
  UNROLL
  for (u32 i = 0u; i < kLaneKeys; ++i) {
    held.indices[i] = i * team.size + team.lane;
    keys.of[i] = has_bit(held.mask, i) ? load(ConstItemPtr(row_address), held.indices[i]) : Item(0);
  }
  const LaneKeys ranks = ranks_of(keys, order);
  UNROLL
  for (u32 i = 0u; i < kLaneKeys; ++i) held.ranks.of[i] = ranks.of[i];
  return held;
}

FUNCTION void kernel_main(Launch launch, ShortRowsArgs args) {
  const TopKResults results = args.results;
  Team team;
  team.size = args.team_size;
  team.index = group_lane() / team.size;
  team.lane = group_lane() % team.size;
  const u32 teams = kGroupSize / team.size;
  const u32 row = launch.group * teams + team.index;
  // Lanes that are left over, and teams past the last row, go along with an empty row.
  const u32 length = team.index < teams && row < args.rows ? args.row_length : 0u;
  const u32 wanted = min(results.k, length);
  const u64 row_address =
      item_address(args.keys.address, min(row, args.rows - 1u) * args.row_length);
  const u32 first_slot = team.index * (results.sorted | 1u);

  const HeldKeys keys = load_row(team, row_address, length, args.order);
  const Threshold threshold =
      find_threshold(team, keys, length, wanted, results.sorted, args.row_length);
  keep_within(team, keys, threshold, first_slot);
  sort_kept(team, first_slot, threshold.count, results.sorted);
  write_results(results, team, first_slot, wanted, row, row_address);
  if (global_lane(launch) == 0u) store_if_present(results.count, 0u, args.rows * results.k);
}

DIALECT_END
