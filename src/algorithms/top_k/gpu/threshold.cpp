#include "algorithms/top_k/gpu/threshold.h"

#include <algorithm>
#include <bit>

#include "algorithms/top_k/kernels/threshold_args.h"
#include "generated/top_k_kernels.h"

namespace lockstep::ranking {
namespace {

// A plan's cost is counted in entries that a row's own workgroup reads. These two are estimates: a
// level's dispatch and thinning, and how much faster the whole GPU reads than one workgroup.
constexpr u64 kLevelCost = u64{5} * kernels::kThresholdTileKeys;
constexpr u64 kWholeGpuSpeedup = 128;

// Where only the device knows the count, a grid is capped, and its workgroups loop over the tiles.
constexpr u32 kMaxIdleGroups = 1024;
constexpr u32 kMaxTilesPerGroup = 256;

// Splitting a row costs a dispatch, which only a large k repays, and only if the GPU has room.
constexpr u64 kLeastSplitK = 40;
constexpr u32 kMostSplitRows = 16;
// With fewer top entries for each result, the threshold would let too many candidates by.
constexpr u64 kSplitTopEntriesPerResult = 4;

struct LevelPlan {
  u32 levels = 0;
  u32 block_bits = kernels::kMaxBlockBits;
  bool is_split = false;
};

// Each reads all the candidates, so a shorter row has fewer.
u32 ranking_groups(Rows rows) {
  constexpr u32 kKeysForEach = 1 << 15;
  constexpr u32 kFewest = 8;  // A lane for each candidate of a workgroup's share.
  return std::clamp(rows.length.bound / kKeysForEach, kFewest,
                    kFewest * kMostSplitRows / rows.count);
}

// The cheapest plan among those that take at most four dispatches, and move at most a quarter more
// than the row itself. The parts of a split row may read as much again, which the cache serves.
LevelPlan plan_levels(Rows rows, u64 k) {
  const u32 length = rows.length.bound;
  LevelPlan best;
  u64 best_cost = length;
  const auto consider = [&](LevelPlan plan, u64 cost, u64 traffic) {
    if (cost >= best_cost || traffic > length / 4) return;
    best = plan;
    best_cost = cost;
  };
  for (u32 bits = kernels::kMinBlockBits; bits <= kernels::kMaxBlockBits; ++bits) {
    u64 minima_traffic = 0;
    for (u32 levels = 1; levels <= kernels::kMaxLevels; ++levels) {
      const u64 top = kernels::level_size(length, levels * bits);
      const u64 gathered = levels * (k << bits);
      minima_traffic += 2 * top;
      const u64 cost = top + levels * kLevelCost + minima_traffic * rows.count / kWholeGpuSpeedup;
      const u64 traffic = minima_traffic + gathered + 3 * k;
      consider({levels, bits, false}, cost + gathered, traffic);
      if (levels < kernels::kMaxLevels && k >= kLeastSplitK && rows.count <= kMostSplitRows &&
          top >= kSplitTopEntriesPerResult * k) {
        const u64 read_again = kernels::kRowParts * top + 3 * k * ranking_groups(rows);
        consider({levels, bits, true}, cost + gathered / kernels::kRowParts,
                 std::max(traffic, read_again));
      }
    }
  }
  return best;
}

runtime::Grid minima_grid(Rows rows, u32 entries) {
  const u32 tiles = rows.count * kernels::divide_up(entries, kernels::kThresholdTileKeys);
  if (rows.length.source.address == 0) return {tiles};
  return {std::max(std::min(tiles, kMaxIdleGroups), kernels::divide_up(tiles, kMaxTilesPerGroup))};
}

// Sorting a few keys more than k costs less than the rounds that would tell them apart.
kernels::TopKResults results_of(const GpuTopK& job, u32 sorted_at_least) {
  const auto k = static_cast<u32>(job.k);
  return {.keys = job.top_keys,
          .indices = job.top_indices,
          .count = job.top_count,
          .k = k,
          .sorted = std::bit_ceil(std::max(k, sorted_at_least))};
}

}  // namespace

void record_in_short_rows(runtime::Recorder& recorder, const GpuTopK& job, Rows rows) {
  const u32 length = rows.length.bound;
  const kernels::TopKResults results = results_of(job, std::min(length, 4u));
  const u32 least_team_size = std::max(kernels::divide_up(length, kernels::kLaneKeys),
                                       kernels::divide_up(results.sorted, kernels::kKeptPerLane));
  // Larger teams take up the lanes that would be left over.
  const u32 team_size =
      kernels::kGroupSize / std::min(kernels::kGroupSize / least_team_size, rows.count);
  recorder.launch(
      job.key_bytes == 8 ? kernels::select_in_short_rows_64 : kernels::select_in_short_rows_32,
      runtime::Grid::covering(rows.count, kernels::kGroupSize / team_size),
      {.keys = job.keys,
       .results = results,
       .order = job.order,
       .rows = rows.count,
       .row_length = length,
       .team_size = team_size});
}

void record_in_long_rows(runtime::Recorder& recorder, const GpuTopK& job, Rows rows) {
  const bool wide = job.key_bytes == 8;
  const LevelPlan plan = plan_levels(rows, job.k);
  const auto size_of = [&](u32 level) {
    return kernels::level_size(rows.length.bound, level * plan.block_bits);
  };
  const kernels::KeyOrder ascending{kernels::kUnsignedKeys, 0, 0, job.order.bit_count};

  const auto start_of = [&](u32 level) {
    return job.key_bytes * rows.count *
           kernels::minima_below(rows.length.bound, plan.block_bits, level);
  };
  const runtime::Region minima =
      plan.levels != 0 ? recorder.scratch(start_of(plan.levels + 1)) : job.keys;
  const auto region_of = [&](u32 level) {
    if (level == 0) return job.keys;
    return minima.slice(start_of(level), start_of(level + 1) - start_of(level));
  };
  for (u32 level = 0; level < plan.levels; ++level) {
    recorder.launch(wide ? kernels::block_minima_64 : kernels::block_minima_32,
                    minima_grid(rows, size_of(level)),
                    {.entries = region_of(level),
                     .minima = region_of(level + 1),
                     .row_length = rows.length,
                     .order = level == 0 ? job.order : ascending,
                     .rows = rows.count,
                     .level = level,
                     .block_bits = plan.block_bits});
  }

  kernels::LongRowsArgs args{.keys = job.keys,
                             .minima = minima,
                             .candidates = {},
                             .results = results_of(job, 16),
                             .row_length = rows.length,
                             .order = job.order,
                             .levels = plan.levels,
                             .block_bits = plan.block_bits,
                             .rows = rows.count,
                             .first_counter = 0};
  const auto& select = wide ? kernels::select_in_long_rows_64 : kernels::select_in_long_rows_32;
  if (!plan.is_split) return recorder.launch(select, runtime::Grid{rows.count}, args);

  const u32 parts = rows.count * kernels::kRowParts;
  args.candidates = recorder.scratch(sizeof(u32) * parts * args.results.sorted);
  args.first_counter = recorder.counters_on_device(rows.count);
  recorder.launch(select, runtime::Grid{parts}, args);
  recorder.launch(wide ? kernels::rank_candidates_64 : kernels::rank_candidates_32,
                  runtime::Grid{rows.count * ranking_groups(rows)}, args);
}

}  // namespace lockstep::ranking
