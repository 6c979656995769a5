// A join on a GPU. A map takes each right key to its index, so a left key costs one search.
//
// If the map proves smaller than the right side, some key repeats. A stable sort then brings each
// key's indices together, and the map is pointed at those runs. The host cannot know that in time,
// so it always records the sort, under a count that is zero for distinct keys.
#include "algorithms/hash/gpu/buckets.h"
#include "algorithms/hash/gpu/update.h"
#include "algorithms/hash/kernels/join_args.h"
#include "algorithms/sort/gpu/sort.h"
#include "generated/hash_kernels.h"

namespace lockstep::hashing {
namespace {

using runtime::DeviceCount;
using runtime::Grid;
using runtime::Recorder;
using runtime::Region;

// A grid with a lane for each of one count or the other.
Grid record_join_plan(Recorder& recorder, kernels::JoinIndex index, DeviceCount right_count,
                      DeviceCount if_distinct, DeviceCount if_repeated) {
  const std::size_t most_lanes = std::max(if_distinct.bound, if_repeated.bound);
  const Grid grid =
      recorder.grid_on_device(Grid::covering(most_lanes, kernels::kGroupSize).max_groups);
  recorder.launch(kernels::plan_join, Grid{1},
                  {.index = index,
                   .right_count = right_count,
                   .lanes_if_distinct = if_distinct,
                   .lanes_if_repeated = if_repeated,
                   .grid_record = grid.record,
                   .padding = 0});
  return grid;
}

class GpuJoinTable final : public Matcher {
 public:
  GpuJoinTable(kernels::JoinIndex index, DeviceCount right_count)
      : index_(index), right_count_(right_count) {}

  void record_match(Recorder& recorder, Items items, Matches matches) const override {
    record_match_offsets(recorder, matches, [&] {
      recorder.launch(index_.table.key_words == 2 ? kernels::probe_join_64 : kernels::probe_join_32,
                      recorder.grid_for(items.count, kernels::kGroupSize),
                      {.index = index_,
                       .left = on_gpu(items),
                       .places = matches.places,
                       .counts = matches.offsets});
    });
  }

  void record_gather(Recorder& recorder, Matches matches, std::size_t capacity, Region values,
                     Region owners) const override {
    const Grid grid =
        record_join_plan(recorder, index_, right_count_, runtime::known_count(matches.key_count),
                         runtime::count_at(matches.total, capacity));
    recorder.launch(kernels::gather_pairs, grid,
                    {.index = index_,
                     .places = matches.places,
                     .offsets = matches.offsets,
                     .left_indices = owners,
                     .right_indices = values,
                     .left_count = static_cast<u32>(matches.key_count),
                     .padding = 0});
  }

 private:
  kernels::JoinIndex index_;
  DeviceCount right_count_;
};

}  // namespace

std::shared_ptr<const Matcher> record_gpu_join_table(
    Recorder& recorder, Items items, std::size_t key_bytes,
    const std::function<Region(std::size_t)>& persistent) {
  const std::size_t bound = items.count.bound;
  const TableShape shape{key_bytes, sizeof(u32), false};
  const std::size_t room = room_in_buckets(bound);
  const Region table = persistent(bytes_of_buckets(shape, room));
  const Items sorted{recorder.scratch(bound * key_bytes), persistent(bound * sizeof(u32)),
                     runtime::count_at(persistent(sizeof(u32)), bound)};
  const kernels::JoinIndex index{.table = buckets_in(table, shape, room),
                                 .sorted_count = kernels::U32Ptr(sorted.count.source.address),
                                 .sorted_indices = sorted.values,
                                 .run_lengths = persistent(bound * sizeof(u32))};
  recorder.clear(table);
  record_map_update(recorder,
                    {.memory = index.table, .region = table, .limit = bound, .is_empty = true},
                    items, {kernels::kKeepsFirst, 0});

  const Grid if_repeated =
      record_join_plan(recorder, index, items.count, runtime::known_count(0), items.count);
  recorder.launch(
      kernels::stage_pairs, if_repeated,
      {.table = index.table, .items = on_gpu(items), .keys = sorted.keys, .values = sorted.values});
  sorting::record_sort(recorder,
                       {sort_by_key(shape), sorted.keys, sorted.values, sorted.count, {}});
  recorder.launch(kernels::mark_runs, if_repeated, {.index = index, .sorted = on_gpu(sorted)});
  return std::make_shared<GpuJoinTable>(index, items.count);
}

}  // namespace lockstep::hashing
