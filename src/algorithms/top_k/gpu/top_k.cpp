#include "algorithms/top_k/gpu/top_k.h"

#include <algorithm>

#include "algorithms/sort/gpu/sort.h"
#include "algorithms/sort/kernels/sort_args.h"
#include "algorithms/top_k/gpu/threshold.h"
#include "algorithms/top_k/kernels/threshold_args.h"
#include "algorithms/top_k/kernels/top_k_args.h"
#include "generated/top_k_kernels.h"

namespace lockstep::ranking {
namespace {

using kernels::divide_up;
using runtime::Grid;
using runtime::Operation;
using runtime::Recorder;
using runtime::Region;
using runtime::Variant;
using sorting::Payload;

// Enough workgroups to fill a GPU, with strips short enough to bound their loops.
constexpr u32 kGroupsWanted = 512;
constexpr u32 kMaxStripKeys = 32 * kernels::kSelectionStripUnit;
// Ties are set aside once they are at most this share of the row. Until then, reading the row
// again costs less than moving them with their indices.
constexpr u32 kRowsPerCandidates = 4;
constexpr std::size_t kHistogramBytes = kernels::kHistogramWords * sizeof(u32);

Rows rows_of(const GpuTopK& job) {
  if (job.row_length == 0) return {1, job.count};
  return {static_cast<u32>(job.count.bound / job.row_length), runtime::known_count(job.row_length)};
}

void record_by_sorting(Recorder& recorder, const GpuTopK& job, Rows rows) {
  const Region sorted = recorder.scratch(job.count.bound * sizeof(u32));
  sorting::record_sort(recorder,
                       {.shape = {job.key_bytes, sizeof(u32), Payload::Indices, job.order},
                        .keys = job.keys,
                        .values = sorted,
                        .count = job.count,
                        .segments = {.offsets = {}, .row_length = job.row_length}});
  recorder.launch(job.key_bytes == 8 ? kernels::take_leading_64 : kernels::take_leading_32,
                  Grid::covering(rows.count * job.k, kernels::kGroupSize),
                  {.keys = job.keys,
                   .sorted_indices = sorted,
                   .top_keys = job.top_keys,
                   .top_indices = job.top_indices,
                   .result_count = job.top_count,
                   .row_length = rows.length,
                   .rows = rows.count,
                   .k = static_cast<u32>(job.k)});
}

u32 strips_per_row(Rows rows) {
  const u32 length = rows.length.bound;
  return std::clamp(divide_up(kGroupsWanted, rows.count), divide_up(length, kMaxStripKeys),
                    divide_up(length, kernels::kSelectionStripUnit));
}

// Leaves each row's results in the outputs, with equal keys in the order of their indices.
void record_selection(Recorder& recorder, const GpuTopK& job, Rows rows, Region result_count) {
  const bool wide = job.key_bytes == 8;
  const u32 rounds = divide_up(job.order.bit_count, kernels::kBinBits);
  const u32 strips = strips_per_row(rows);
  const u32 capacity = rows.length.bound / kRowsPerCandidates;
  const std::size_t candidates = std::size_t{rows.count} * capacity;
  const std::size_t state_bytes = std::size_t{rows.count} * kernels::kTaskBytes;
  const std::size_t round_bytes = strips == 1 ? 0 : rows.count * kHistogramBytes;
  const Region zeroed = recorder.zeroed_scratch(state_bytes + rounds * round_bytes);
  const Grid each_strip{rows.count * strips};
  const Region strip_histograms = recorder.scratch(each_strip.max_groups * kHistogramBytes);

  kernels::Selection selection{.keys = job.keys,
                               .candidate_keys = recorder.scratch(candidates * job.key_bytes),
                               .candidate_indices = recorder.scratch(candidates * sizeof(u32)),
                               .states = zeroed,
                               .strip_histograms = strip_histograms,
                               .row_length = rows.length,
                               .order = job.order,
                               .k = static_cast<u32>(job.k),
                               .strips = strips,
                               .candidate_capacity = capacity,
                               .shift = job.order.bit_count};
  for (u32 round = 0; round < rounds; ++round) {
    selection.shift -= std::min(selection.shift, kernels::kBinBits);
    const Region row_histograms =
        strips == 1 ? Region{} : zeroed.slice(state_bytes + round * round_bytes, round_bytes);
    recorder.launch(wide ? kernels::count_bins_64 : kernels::count_bins_32, each_strip,
                    {.selection = selection, .row_histograms = row_histograms});
    recorder.launch(kernels::choose_bin, Grid{rows.count},
                    {.selection = selection,
                     .row_histograms = strips == 1 ? strip_histograms : row_histograms,
                     .result_count = result_count});
    recorder.launch(
        wide ? kernels::filter_keys_64 : kernels::filter_keys_32, each_strip,
        {.selection = selection, .top_keys = job.top_keys, .top_indices = job.top_indices});
  }
}

void record_by_selecting(Recorder& recorder, const GpuTopK& job, Rows rows) {
  const Region result_count =
      job.top_count.memory != nullptr ? job.top_count : recorder.scratch(sizeof(u32));
  record_selection(recorder, job, rows, result_count);
  const std::size_t results = rows.count * job.k;
  sorting::record_sort(recorder,
                       {.shape = {job.key_bytes, sizeof(u32), Payload::Values, job.order},
                        .keys = job.top_keys,
                        .values = job.top_indices,
                        .count = rows.count == 1 ? runtime::count_at(result_count, results)
                                                 : runtime::known_count(results),
                        .segments = {.offsets = {}, .row_length = rows.count == 1 ? 0 : job.k}});
}

}  // namespace

void record_top_k(Recorder& recorder, const GpuTopK& job) {
  const Rows rows = rows_of(job);
  const std::size_t length = rows.length.bound;
  if (rows.count != 0 && job.k != 0 && job.k <= kernels::kMaxThresholdK) {
    if (rows.count > 1 && length <= kernels::kMaxShortRow) {
      if (recorder.variant(Operation::TopKRows, job.count.bound) == Variant::TopKRowsSelect) {
        return record_in_short_rows(recorder, job, rows);
      }
    } else if (recorder.variant(Operation::TopK, job.count.bound) == Variant::TopKThreshold) {
      return record_in_long_rows(recorder, job, rows);
    }
  }
  if (rows.count == 0 || length * job.key_bytes <= kernels::kTileBytes || job.k > length / 2) {
    record_by_sorting(recorder, job, rows);
  } else {
    record_by_selecting(recorder, job, rows);
  }
}

}  // namespace lockstep::ranking
