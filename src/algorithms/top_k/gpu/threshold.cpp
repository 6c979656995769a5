#include "algorithms/top_k/gpu/threshold.h"

#include <algorithm>
#include <array>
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

struct LevelPlan {
  u32 levels = 0;
  u32 block_bits = kernels::kMaxBlockBits;
};

// The cheapest plan among those that move at most a quarter more than the row itself.
LevelPlan plan_levels(Rows rows, u64 k) {
  const u32 length = rows.length.bound;
  const u64 result_traffic = 3 * k;
  LevelPlan best;
  u64 best_cost = length;
  for (u32 bits = kernels::kMinBlockBits; bits <= kernels::kMaxBlockBits; ++bits) {
    u64 minima_traffic = 0;
    for (u32 levels = 1; levels <= kernels::kMaxLevels; ++levels) {
      const u64 top = kernels::level_size(length, levels * bits);
      const u64 gathered = levels * (k << bits);
      minima_traffic += 2 * top;
      const u64 cost =
          top + gathered + levels * kLevelCost + minima_traffic * rows.count / kWholeGpuSpeedup;
      if (cost < best_cost && minima_traffic + gathered + result_traffic <= length / 4) {
        best = {levels, bits};
        best_cost = cost;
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

  std::array<runtime::Region, kernels::kMaxLevels + 1> levels;
  levels.fill(job.keys);
  for (u32 level = 0; level < plan.levels; ++level) {
    levels[level + 1] = recorder.scratch(job.key_bytes * rows.count * size_of(level + 1));
    recorder.launch(wide ? kernels::block_minima_64 : kernels::block_minima_32,
                    minima_grid(rows, size_of(level)),
                    {.entries = levels[level],
                     .minima = levels[level + 1],
                     .row_length = rows.length,
                     .order = level == 0 ? job.order : ascending,
                     .rows = rows.count,
                     .level = level,
                     .block_bits = plan.block_bits});
  }
  recorder.launch(wide ? kernels::select_in_long_rows_64 : kernels::select_in_long_rows_32,
                  runtime::Grid{rows.count},
                  {.keys = levels[0],
                   .first_minima = levels[1],
                   .second_minima = levels[2],
                   .third_minima = levels[3],
                   .results = results_of(job, 16),
                   .row_length = rows.length,
                   .order = job.order,
                   .levels = plan.levels,
                   .block_bits = plan.block_bits});
}

}  // namespace lockstep::ranking
