#include "algorithms/columns/gpu/aggregation.h"

#include <algorithm>

namespace lockstep::columns {
namespace {

// With a copy for each lane of a wave, more would prevent no conflict.
constexpr std::size_t kMostSharedCopies = 32;
// Kernels index a table's words with 32 bits.
constexpr std::size_t kMostTableBytes = std::size_t{1} << 31;

kernels::FlatColumn arguments_if_any(Workspace& gpu, const std::optional<Column>& column) {
  if (column) return flat_arguments(*column);
  return {.values = gpu.placeholder(), .validity = gpu.placeholder(), .type = 0, .has_validity = 0};
}

// The general kernel is bound by instructions, so the usual exact sums have their own.
const runtime::Kernel<kernels::AccumulateArgs>& kernel_for(const State& state) {
  if (state.kind == kernels::kSumState && !state.factor) {
    const u32 type = flat_arguments(*state.values).type;
    if (type == kernels::kFloat32Type) return kernels::sum_floats_32;
    if (type == kernels::kFloat64Type) return kernels::sum_floats_64;
  }
  return kernels::accumulate_states;
}

void record_states(Workspace& gpu, const Plan& plan, const Array& slots, Tables tables,
                   std::size_t first_slot, std::size_t slot_count) {
  for (std::size_t i = 0; i < plan.states().size() && plan.rows() != 0; ++i) {
    const State& state = plan.states()[i];
    const std::size_t copies = kernels::kSharedStateWords / (slot_count * state.words | 1);
    for (u32 word = state.is_sum() ? 1 : state.words; word-- != 0;) {
      gpu.recorder().launch(
          kernel_for(state), runtime::Grid::covering(plan.rows(), kernels::kAccumulateTileRows),
          {.values = arguments_if_any(gpu, state.values),
           .factor = arguments_if_any(gpu, state.factor),
           .slots = slots,
           .table = plan.table_of(tables, i),
           .specials = plan.specials_of(tables, i),
           .rows = static_cast<u32>(plan.rows()),
           .first_slot = static_cast<u32>(first_slot),
           .slot_count = static_cast<u32>(slot_count),
           .kind = state.kind,
           .words = state.words,
           .lowest_position = state.window.lowest,
           .word = word,
           .shared_copies = static_cast<u32>(std::min(copies, kMostSharedCopies))});
    }
  }
}

std::array<u64, 2> find_extremes(Workspace& gpu, const Column& numbers, bool of_positions) {
  if (numbers.size() == 0) return {};
  const auto grid = runtime::Grid::covering(numbers.size(), kernels::kAccumulateTileRows);
  std::vector<std::array<u64, 2>> of_tiles(grid.max_groups);
  const Array memory = gpu.scratch(std::span(of_tiles).size_bytes());
  gpu.recorder().launch(kernels::find_extremes, grid,
                        {.values = flat_arguments(numbers),
                         .maxima = memory.region,
                         .rows = static_cast<u32>(numbers.size()),
                         .of_positions = of_positions});
  gpu.read(memory, std::as_writable_bytes(std::span(of_tiles)));
  std::array<u64, 2> maxima{};
  for (const auto& [first, second] : of_tiles) {
    maxima = {std::max(maxima[0], first), std::max(maxima[1], second)};
  }
  return maxima;
}

}  // namespace

// Where the states of all slots would outweigh the input, each pass over the rows takes a range.
void gpu_aggregate(Workspace& gpu, const Plan& plan) {
  const Array slots = plan.codes() ? data_of(write_codes(gpu, *plan.codes())).values : Array{};
  std::size_t capacity = plan.slot_count();
  while (capacity > 1 &&
         plan.bytes_for(capacity) > std::min(plan.table_budget(), kMostTableBytes)) {
    capacity -= capacity / 2;
  }
  const Array memory = gpu.scratch(plan.bytes_for(capacity));
  const Tables tables{memory.region.address(), capacity};
  for (std::size_t first = 0; first < plan.slot_count(); first += capacity) {
    const std::size_t count = std::min(capacity, plan.slot_count() - first);
    gpu.recorder().clear(memory.region);
    record_states(gpu, plan, slots, tables, first, count);
    for (const Output& output : plan.outputs()) {
      gpu.launch(kernels::finish_slots, plan.finishing(output, tables, first, count));
    }
  }
}

std::array<u64, 2> gpu_word_range(Workspace& gpu, const Column& numbers) {
  const auto [lowest, highest] = find_extremes(gpu, numbers, false);
  return {~lowest, highest};
}

PositionRange gpu_position_range(Workspace& gpu, const Column& floats) {
  const auto [lowest, highest] = find_extremes(gpu, floats, true);
  return {~static_cast<u32>(lowest), static_cast<u32>(highest)};
}

}  // namespace lockstep::columns
