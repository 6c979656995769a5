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

void record_states(Workspace& gpu, const Plan& plan, const Array& slots, Tables tables,
                   std::size_t first_slot, std::size_t slot_count) {
  for (std::size_t i = 0; i < plan.states().size() && plan.rows() != 0; ++i) {
    const State& state = plan.states()[i];
    const std::size_t copies = kernels::kSharedStateWords / (slot_count * state.words | 1);
    for (u32 word = state.is_sum() ? 1 : state.words; word-- != 0;) {
      gpu.recorder().launch(
          kernels::accumulate_states,
          runtime::Grid::covering(plan.rows(), kernels::kAccumulateTileRows),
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

std::array<u64, 2> gpu_maxima(Workspace& gpu, const Column& numbers, u32 first_kind,
                              u32 second_kind) {
  Plan plan(gpu, numbers.size(), nullptr);
  plan.add_state(first_kind, numbers);
  plan.add_state(second_kind, numbers);
  const Array memory = gpu.zeroed_scratch(plan.bytes_for(1));
  record_states(gpu, plan, {}, {memory.region.address(), 1}, 0, 1);
  std::vector<u64> words(plan.bytes_for(1) / sizeof(u64));
  gpu.read(memory, std::as_writable_bytes(std::span(words)));
  return {words[0], words[words.size() / 2]};
}

PositionRange gpu_position_range(Workspace& gpu, const Column& floats) {
  const auto [lowest, highest] =
      gpu_maxima(gpu, floats, kernels::kLowestPositionState, kernels::kHighestPositionState);
  return {~static_cast<u32>(lowest), static_cast<u32>(highest)};
}

}  // namespace lockstep::columns
