// An update finds each distinct key's winning row or total, locates the keys in the table, admits
// the new ones or fails, and only then writes. Equal keys meet in one of two ways:
//
// - In parts. The rows are partitioned by hash until a part fits in shared memory. This is for
//   large inserts, and gives up on the device if repeats make a part overflow.
// - In the group table, a scratch hash table behind each workgroup's cache. This takes any rows.
#include "algorithms/hash/gpu/update.h"

#include <algorithm>
#include <cmath>

#include "algorithms/hash/kernels/update_args.h"
#include "generated/hash_kernels.h"

namespace lockstep::hashing {
namespace {

using kernels::GroupRowsArgs;
using kernels::GroupTable;
using kernels::MapUpdate;
using kernels::Parts;
using runtime::Grid;
using runtime::Recorder;
using runtime::Region;

// The parts that each pass makes, with no memory yet.
std::vector<Parts> plan_parts(const MapUpdate& update) {
  constexpr u32 kSectorWords = 8;
  const u32 rows = update.rows.count.bound;
  const u32 capacity = std::min(kernels::kMaxPartRows, kernels::kPartWords / part_columns(update)) /
                       kSectorWords * kSectorWords;
  // A third is to spare, which is enough until the average key has about ten rows.
  const double parts = std::ceil(1.5 * rows / capacity);
  int passes = 1;
  while (std::pow(kernels::kMaxFanOut, passes) < parts) ++passes;
  u32 fan_out = 2;
  while (std::pow(fan_out, passes) < parts) ++fan_out;

  std::vector<Parts> plan;
  for (u32 count = fan_out; std::ssize(plan) + 1 < passes; count *= fan_out) {
    const auto roomy = runtime::round_up(rows / count + rows / count / 8, kSectorWords);
    plan.push_back({.words = {}, .count = count, .capacity = static_cast<u32>(roomy)});
  }
  plan.push_back({.words = {},
                  .count = (plan.empty() ? 1 : plan.back().count) * fan_out,
                  .capacity = capacity});
  return plan;
}

std::size_t bytes_of(const MapUpdate& update, Parts parts) {
  return column_offset(parts, part_columns(update));
}

// Returns the last pass's parts. Passes alternate between two regions, and `spare` is the other.
Parts record_partition(Recorder& recorder, const MapUpdate& update, std::size_t spare_bytes,
                       Region& spare) {
  const std::vector<Parts> plan = plan_parts(update);
  const auto region_of = [&](std::size_t pass) { return (plan.size() - 1 - pass) % 2; };
  std::array<std::size_t, 2> bytes = {0, spare_bytes};
  for (std::size_t pass = 0; pass < plan.size(); ++pass) {
    bytes[region_of(pass)] = std::max(bytes[region_of(pass)], bytes_of(update, plan[pass]));
  }
  const std::array regions = {recorder.scratch(bytes[0]), recorder.scratch(bytes[1])};
  spare = regions[1];

  Parts from{.words = recorder.placeholder(), .count = 1, .capacity = update.rows.count.bound};
  for (std::size_t pass = 0; pass < plan.size(); ++pass) {
    const Region region = regions[region_of(pass)];
    Parts to = plan[pass];
    to.words = region;
    recorder.clear(region.slice(0, to.count * sizeof(u32)));
    const u32 tiles = kernels::divide_up(from.capacity, kernels::kPartitionTileRows);
    recorder.launch(kernels::partition_rows, Grid{from.count * tiles},
                    {.update = update, .from = from, .to = to});
    from = to;
  }
  return from;
}

// A longer stretch of rows makes fewer partials to merge, and a shorter one more workgroups.
u32 workgroups_for_rows(const GroupRowsArgs& args) {
  constexpr u32 kShortestStretch = 1 << 10;
  constexpr u32 kUsualStretch = 1 << 15;
  constexpr u32 kLongestStretch = 1 << 18;  // Bounds a lane's loop.
  constexpr u32 kFewestToFillAGpu = 128;
  constexpr u32 kMostUseful = 512;
  // Where the caller bounds the groups, this keeps the partials near a byte for each row.
  constexpr u32 kRowsPerCachedSlot = 8;

  const u32 rows = args.update.rows.count.bound;
  const bool is_bounded = args.groups.limit < rows / kRowsPerCachedSlot;
  const u32 shortest =
      std::max(kShortestStretch, is_bounded ? kRowsPerCachedSlot * cache_slots(args) : 0);
  const u32 wanted = std::clamp(rows / kUsualStretch, kFewestToFillAGpu, kMostUseful);
  return std::max({1u, std::min(wanted, kernels::divide_up(rows, shortest)),
                   kernels::divide_up(rows, kLongestStretch)});
}

const runtime::Kernel<GroupRowsArgs>& kernel_for_rows(const MapUpdate& update) {
  if (update.rule.kind != kernels::kTakesSum) return kernels::group_rows;
  return update.table.key_words == 2 ? kernels::sum_rows_64 : kernels::sum_rows_32;
}

void record_grouping(Recorder& recorder, const MapUpdate& update, GroupTable groups) {
  // Below this, merging would save fewer atomics than its dispatch costs.
  constexpr u32 kFewestPartials = 4;
  const bool by_words = update.rule.kind >= kernels::kTakesMin && update.table.value_words == 2;
  GroupRowsArgs args{.update = update,
                     .groups = groups,
                     .partials = {},
                     .partial_count = 0,
                     .pass = by_words ? kernels::kHighWords : kernels::kWholeValues};
  const Grid grid{workgroups_for_rows(args)};
  if (grid.max_groups >= kFewestPartials) {
    args.partial_count = grid.max_groups;
    args.partials = recorder.scratch(std::size_t{args.partial_count} * partial_columns(args) *
                                     cache_slots(args) * sizeof(u32));
  }
  const auto record_pass = [&] {
    recorder.launch(kernel_for_rows(update), grid, args);
    if (args.partial_count == 0) return;
    recorder.launch(kernels::merge_partials,
                    Grid{cache_slots(args) / kernels::kMergedSlots *
                         kernels::divide_up(args.partial_count, kernels::kMergedPartials)},
                    args);
  };
  record_pass();
  if (!by_words) return;
  args.pass = kernels::kLowWords;
  record_pass();
}

// With more rows than the limit, keys must repeat, and scratch must not follow the rows.
bool should_partition(Recorder& recorder, std::size_t rows, std::size_t limit,
                      kernels::UpdateRule rule) {
  return rule.kind < kernels::kTakesSum && rows >= kernels::kPartitionTileRows && rows <= limit &&
         recorder.variant(runtime::Operation::Insert, rows) == runtime::Variant::InsertPartition;
}

u32 given_value_words(const UpdatedTable& table, Items rows) {
  if (rows.values.memory == nullptr) return 0;
  return rows.has_narrow_values ? 1 : table.memory.value_words;
}

}  // namespace

void record_map_update(Recorder& recorder, UpdatedTable table, Items rows,
                       kernels::UpdateRule rule) {
  const std::size_t most_keys = std::min<std::size_t>(rows.count.bound, table.limit);
  const bool partitions = should_partition(recorder, rows.count.bound, table.limit, rule);
  const Region counters = recorder.zeroed_scratch(kernels::kUpdateCounters * sizeof(u32));
  const MapUpdate update{.table = table.memory,
                         .rows = on_gpu(rows),
                         .rule = rule,
                         .counters = counters,
                         .given_value_words = given_value_words(table, rows),
                         .is_partitioned = partitions};

  // A wave waits for its longest search, so the table is sparse where that costs little memory.
  const std::size_t wanted_slots =
      std::clamp<std::size_t>(rows.count.bound / 4, most_keys + most_keys / 2, 4 * most_keys);
  const std::size_t slots = runtime::round_up(wanted_slots + 1, kernels::kGroupSize);
  const std::size_t zeroed_bytes = (1 + total_columns(update)) * slots * sizeof(u32);
  const std::size_t group_bytes = zeroed_bytes + slots * sizeof(u32);
  Region group_region;
  kernels::GroupPartsArgs of_parts{
      .update = update, .parts = {}, .adds_at_once = table.is_empty, .padding = 0};
  if (partitions) {
    of_parts.parts = record_partition(recorder, update, group_bytes, group_region);
    recorder.launch(kernels::group_parts, Grid{of_parts.parts.count}, of_parts);
  } else {
    group_region = recorder.scratch(group_bytes);
  }

  // If the parts have served, these kernels return at once.
  const GroupTable groups{group_region, static_cast<u32>(slots), static_cast<u32>(most_keys)};
  const Grid over_groups = Grid::covering(slots, kernels::tile_slots({update, groups}));
  recorder.clear(group_region.slice(0, zeroed_bytes));
  record_grouping(recorder, update, groups);
  recorder.launch(kernels::locate_groups, over_groups, {update, groups});

  static_assert(kernels::kNewKeysWord == 0);
  record_admit(recorder, table.region, runtime::count_at(counters, rows.count.bound), table.limit);
  recorder.launch(kernels::commit_groups, over_groups, {update, groups});
  if (partitions && !table.is_empty) {
    recorder.launch(kernels::commit_parts, Grid{of_parts.parts.count}, of_parts);
  }
}

}  // namespace lockstep::hashing
