// The host records every round that any data could need. Each dispatch is sized by the ones before
// it, so a round with nothing to do runs no workgroups, or on CUDA a capped grid of idle ones.
#include "algorithms/sort/gpu/sort.h"

#include <algorithm>
#include <array>

#include "algorithms/sort/kernels/sort_args.h"
#include "generated/sort_kernels.h"

namespace lockstep::sorting {
namespace {

using kernels::divide_up;
using kernels::kGroupSize;
using kernels::TaskQueue;
using runtime::Grid;
using runtime::Recorder;
using runtime::Region;

kernels::SegmentLayout layout_of(const GpuSort& job) {
  const GpuSegments& segments = job.segments;
  if (segments.offsets.memory != nullptr) {
    const auto offsets = static_cast<u32>(segments.offsets.size / sizeof(u32));
    return {.offsets = segments.offsets, .row_length = 0, .count = offsets - 1};
  }
  if (segments.row_length == 0) return {.offsets = {}, .row_length = job.count.bound, .count = 1};
  return {.offsets = {},
          .row_length = static_cast<u32>(segments.row_length),
          .count = static_cast<u32>(job.count.bound / segments.row_length)};
}

struct VariantKernels {
  const runtime::Kernel<kernels::ScatterTilesArgs>& scatter;
  const runtime::Kernel<kernels::SortLeavesArgs>& sort_leaves;
};

bool is_whole(const GpuSort& job) {
  return job.segments.offsets.memory == nullptr && job.segments.row_length == 0;
}

VariantKernels kernels_of(const GpuSort& job, runtime::Variant variant) {
  const bool wide = job.shape.key_bytes == 8;
  if (variant == runtime::Variant::SortBallot) {
    return {wide ? kernels::scatter_by_ballots_64 : kernels::scatter_by_ballots_32,
            wide ? kernels::sort_leaves_by_ballots_64 : kernels::sort_leaves_by_ballots_32};
  }
  const auto& of_keys = wide ? kernels::scatter_keys_64 : kernels::scatter_keys_32;
  const auto& of_pairs = wide ? kernels::scatter_pairs_64 : kernels::scatter_pairs_32;
  const auto& by_ranks = wide ? kernels::sort_key_leaves_64 : kernels::sort_key_leaves_32;
  const auto& stable = wide ? kernels::sort_leaves_by_cells_64 : kernels::sort_leaves_by_cells_32;
  return {job.shape.value_bytes == 0 ? of_keys : of_pairs,
          job.shape.ranks_suffice() && is_whole(job) ? by_ranks : stable};
}

// Any bit may still vary in a map's bin, and a narrow digit leaves more bits to later rounds.
bool has_spare_round(const GpuSort& job, GpuSortMethod method) {
  return method == GpuSortMethod::Hybrid && is_whole(job) &&
         job.count.bound >= kernels::kMinMappedKeys;
}

// Whether a sample may choose the first round's bins.
bool maps_bins(const GpuSort& job, GpuSortMethod method, runtime::Variant variant) {
  return variant == runtime::Variant::SortAtomic && has_spare_round(job, method) &&
         job.shape.key_bytes == 4 && job.shape.order.bit_count == 32;
}

// Upper bounds on the work, whatever the keys are.
class WorkBounds {
 public:
  WorkBounds(const GpuSort& job, const kernels::SegmentLayout& segments, GpuSortMethod method)
      : tile_keys_(static_cast<u32>(kernels::kTileBytes / job.shape.key_bytes)),
        keys_(job.count.bound),
        segments_(segments.count),
        growth_(method == GpuSortMethod::Hybrid ? kernels::kDigitValues : 1),
        likely_keys_(job.count.source.address == 0 ? keys_ : 0) {
    const u32 longest = segments.offsets.address != 0 ? keys_ : segments.row_length;
    if (longest > tile_keys_ && keys_ != 0 && segments_ != 0) {
      rounds_ = divide_up(job.shape.order.bit_count, kernels::kDigitBits) +
                (has_spare_round(job, method) ? 1 : 0);
    }
  }

  u32 tile_keys() const { return tile_keys_; }
  u32 rounds() const { return rounds_; }

  // Each is longer than a tile.
  u32 buckets(u32 round) const {
    if (round >= rounds_) return 0;
    const u64 made = round == 0 ? segments_ : u64{buckets(round - 1)} * growth_;
    return static_cast<u32>(std::min<u64>(made, keys_ / (tile_keys_ + 1)));
  }
  u32 tiles(u32 round) const { return keys_ / tile_keys_ + buckets(round); }
  u32 strips(u32 round) const {
    return keys_ / tile_keys_ / kernels::kMinStripTiles + buckets(round);
  }

  // A leaf ends with its workgroup's runs, or where the next run would overfill it. A key counts
  // towards at most two of the latter in a round, and no round follows once it is in a leaf.
  u32 leaves() const {
    u64 leaves = divide_up(segments_, kGroupSize) + 2 * u64{keys_} / tile_keys_;
    for (u32 round = 0; round < rounds_; ++round) leaves += 2 * u64{buckets(round)};
    return static_cast<u32>(rounds_ == 0 ? std::min<u64>(leaves, segments_) : leaves);
  }

  // Whether evenly spread keys would still be in buckets.
  bool is_likely(u32 round) const {
    u32 keys = likely_keys_ / std::max(segments_, 1u);
    for (u32 earlier = 0; earlier < round; ++earlier) keys /= growth_;
    return keys > tile_keys_ / 2;
  }
  u32 likely_leaves() const { return likely_keys_ / tile_keys_ * 3 / 2; }

 private:
  u32 tile_keys_;
  u32 keys_;
  u32 segments_;
  u32 growth_;
  u32 likely_keys_;  // A count on the device may be far below its bound.
  u32 rounds_ = 0;
};

Grid grid_of(TaskQueue queue) { return {queue.most_groups, queue.record}; }

class SortRecording {
 public:
  SortRecording(Recorder& recorder, const GpuSort& job, GpuSortMethod method,
                runtime::Variant variant)
      : recorder_(recorder),
        job_(job),
        wide_(job.shape.key_bytes == 8),
        kernels_(kernels_of(job, variant)),
        may_partition_(method == GpuSortMethod::Hybrid),
        maps_bins_(maps_bins(job, method, variant)),
        segments_(layout_of(job)),
        bounds_(job, segments_, method),
        leaf_queue_(task_queue(bounds_.leaves(), bounds_.likely_leaves())) {
    lists_.leaves = task_list(bounds_.leaves());
    lists_.leaf_queue = leaf_queue_;
    lists_.tile_keys = bounds_.tile_keys();

    // `allocate_for_rounds` replaces the placeholders that the rounds use.
    const Region unused = recorder.placeholder();
    lists_.strip_buckets = unused;
    bucket_lists_.fill(unused);
    arrays_ = {.input_keys = is_argsort() ? job.keys : Region{},
               .output_keys = is_argsort() ? unused : job.keys,
               .spare_keys = unused,
               .output_values = job.shape.value_bytes != 0 ? job.values : unused,
               .spare_values = unused,
               .value_bytes = static_cast<u32>(job.shape.value_bytes),
               .padding = 0};
    if (bounds_.rounds() != 0) allocate_for_rounds();
  }

  void record() {
    const Region bin_map = maps_bins_ ? map_bins() : Region{};
    list_segments(bin_map);
    for (u32 round = 0; round < bounds_.rounds(); ++round) {
      record_round(round, round == 0 ? bin_map : Region{});
    }
    recorder_.launch(kernels_.sort_leaves, grid_of(leaf_queue_),
                     {.arrays = arrays_,
                      .order = job_.shape.order,
                      .segments = segments_,
                      .leaves = lists_.leaves});
    recorder_.launch(kernels::return_tiles, grid_of(return_queue_),
                     {.arrays = arrays_,
                      .tiles = return_tiles_,
                      .key_bytes = static_cast<u32>(job_.shape.key_bytes)});
  }

 private:
  bool is_argsort() const { return job_.shape.payload == Payload::Indices; }

  Region task_list(std::size_t entries) { return recorder_.scratch(entries * kernels::kTaskBytes); }

  // Where every workgroup of a bound is launched, idle ones cost time. So there the grid only fills
  // the GPU, unless more tasks are likely.
  TaskQueue task_queue(u32 most_tasks, u32 likely_tasks = 0) {
    const u32 cap = recorder_.context().cap_for_idle_grids();
    const Grid grid = recorder_.grid_on_device(std::min(most_tasks, std::max(likely_tasks, cap)));
    recorder_.counters_on_device(1);
    return {grid.record, grid.max_groups};
  }

  void allocate_for_rounds() {
    const std::size_t keys = job_.count.bound;
    const u32 last = bounds_.rounds() - 1;  // Its bounds are the highest.
    arrays_.spare_keys = recorder_.scratch(keys * job_.shape.key_bytes);
    if (is_argsort()) arrays_.output_keys = recorder_.scratch(keys * job_.shape.key_bytes);
    if (arrays_.value_bytes != 0)
      arrays_.spare_values = recorder_.scratch(keys * arrays_.value_bytes);

    for (Region& list : bucket_lists_) list = task_list(bounds_.buckets(last));
    lists_.strip_buckets = recorder_.scratch(bounds_.strips(last) * sizeof(u32));
    tile_rows_ = recorder_.scratch(bounds_.tiles(last) * sizeof(u32) * kernels::kDigitValues);
    strip_rows_ = recorder_.scratch(bounds_.strips(last) * sizeof(u32) * kernels::kDigitValues);
    scatter_tiles_ = task_list(bounds_.tiles(last));
    return_tiles_ = task_list(bounds_.tiles(last));
    return_queue_ = task_queue(bounds_.tiles(last));
  }

  // Points the lists at `round`, for the kernel that fills them.
  void open_round(u32 round) {
    const auto queue_for = [&](u32 tasks) {
      return task_queue(tasks, bounds_.is_likely(round) ? tasks : 0);
    };
    lists_.buckets = bucket_lists_[round % 2];
    lists_.bucket_queue = queue_for(bounds_.buckets(round));
    lists_.strip_queue = queue_for(bounds_.strips(round));
    scatter_queue_ = queue_for(bounds_.tiles(round));
    lists_.later_bits = (std::max(bounds_.rounds(), round + 1) - round - 1) * kernels::kDigitBits;
  }

  void list_segments(Region bin_map) {
    const Grid grid = Grid::covering(segments_.count, kGroupSize);
    if (segments_.offsets.address != 0) {
      recorder_.launch(kernels::check_segments, grid,
                       {.segments = segments_, .key_count = job_.count.bound});
    }
    open_round(0);
    recorder_.launch(kernels::list_segments, grid,
                     {.lists = lists_,
                      .segments = segments_,
                      .keys = job_.count,
                      .bin_map = bin_map,
                      .location = is_argsort() ? kernels::kInInput : kernels::kInOutput,
                      .bit_count = job_.shape.order.bit_count,
                      .may_partition = may_partition_});
  }

  Region map_bins() {
    const Region map = recorder_.scratch(kernels::kMapWords * sizeof(u32));
    recorder_.launch(
        kernels::map_bins, Grid{1},
        {.keys = job_.keys, .bin_map = map, .count = job_.count, .order = job_.shape.order});
    return map;
  }

  void record_round(u32 round, Region bin_map) {
    const kernels::U32Ptr buckets = lists_.buckets;
    const Grid bucket_grid = grid_of(lists_.bucket_queue);
    const TaskQueue scatter_queue = scatter_queue_;
    recorder_.launch(wide_ ? kernels::count_digits_64 : kernels::count_digits_32,
                     grid_of(lists_.strip_queue),
                     {.arrays = arrays_,
                      .order = job_.shape.order,
                      .buckets = buckets,
                      .strip_buckets = lists_.strip_buckets,
                      .tiles = scatter_tiles_,
                      .tile_rows = tile_rows_,
                      .strip_rows = strip_rows_,
                      .bin_map = bin_map});
    open_round(round + 1);
    recorder_.launch(kernels::plan_buckets, bucket_grid,
                     {.lists = lists_,
                      .buckets = buckets,
                      .strip_rows = strip_rows_,
                      .scatter_tiles = scatter_tiles_,
                      .return_tiles = return_tiles_,
                      .bin_map = bin_map,
                      .scatter_queue = scatter_queue,
                      .return_queue = return_queue_});
    recorder_.launch(kernels_.scatter, grid_of(scatter_queue),
                     {.arrays = arrays_,
                      .order = job_.shape.order,
                      .tiles = scatter_tiles_,
                      .tile_rows = tile_rows_,
                      .strip_rows = strip_rows_,
                      .bin_map = bin_map,
                      .ranks_suffice = job_.shape.ranks_suffice()});
  }

  Recorder& recorder_;
  const GpuSort& job_;
  bool wide_;
  VariantKernels kernels_;
  bool may_partition_;
  bool maps_bins_;
  kernels::SegmentLayout segments_;
  WorkBounds bounds_;
  kernels::SortArrays arrays_{};
  kernels::WorkLists lists_{};
  std::array<Region, 2> bucket_lists_;  // A round reads one while it fills the other.
  Region tile_rows_;
  Region strip_rows_;
  Region scatter_tiles_;
  Region return_tiles_;
  TaskQueue leaf_queue_;
  TaskQueue scatter_queue_{};
  TaskQueue return_queue_{};
};

}  // namespace

void record_sort(Recorder& recorder, const GpuSort& job, GpuSortMethod method) {
  const runtime::Variant variant = recorder.variant(runtime::Operation::Sort, job.count.bound);
  SortRecording(recorder, job, method, variant).record();
}

}  // namespace lockstep::sorting
