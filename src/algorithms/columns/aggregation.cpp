#include "algorithms/columns/aggregation.h"

#include <algorithm>
#include <bit>

#include "algorithms/columns/cpu/aggregation.h"
#include "algorithms/columns/gpu/aggregation.h"

namespace lockstep::columns {
namespace {

constexpr std::size_t kTableAlignment = 64;

bool is_same(const std::optional<Column>& a, const std::optional<Column>& b) {
  return a && b ? &data_of(*a) == &data_of(*b) : !a && !b;
}

u32 magnitude_bits(const Column& values) {
  const u32 type = word_type(values.type());
  return kernels::is_float(type) ? kernels::fraction_bits_of(type) + 1 : kernels::bits_of(type);
}

}  // namespace

i32 State::exponent() const {
  auto sum = static_cast<i32>(window.lowest);
  for (const std::optional<Column>& column : {values, factor}) {
    if (column) sum += kernels::lowest_exponent_of(word_type(column->type()));
  }
  return sum;
}

Plan::Plan(Workspace& workspace, std::size_t rows, const Codes* slots)
    : workspace_(workspace), rows_(rows), codes_(slots) {}

std::size_t Plan::add_state(u32 kind, const std::optional<Column>& values) {
  const bool is_extreme = kind == kernels::kLowestState || kind == kernels::kHighestState;
  const bool needs_values = kind >= kernels::kLowestState || (values && may_have_nulls(*values));
  const State state{kind, needs_values ? values : std::nullopt, {}, is_extreme ? 2u : 1u};
  for (std::size_t i = 0; i < states_.size(); ++i) {
    if (states_[i].kind == kind && is_same(states_[i].values, state.values)) return i;
  }
  states_.push_back(state);
  return states_.size() - 1;
}

bool Plan::has_few_slots() const {
  constexpr std::size_t kMostSlots = 1024;
  constexpr std::size_t kLeastRowsPerSlot = 4096;
  return slot_count() <= std::min(kMostSlots, rows_ / kLeastRowsPerSlot);
}

PositionRange Plan::positions_of(const Column& values) {
  if (!is_float(values.type())) return {0, 0};
  // Few slots can afford room for every number, which saves a pass.
  if (codes_ == nullptr || (workspace_.on_cpu() && has_few_slots()))
    return {0, kernels::special_field_of(word_type(values.type())) - 2};
  for (const auto& [column, range] : measured_) {
    if (is_same(column, values)) return range;
  }
  PositionRange range =
      workspace_.on_cpu() ? cpu_position_range(values) : gpu_position_range(workspace_, values);
  range.lowest = std::min(range.lowest, range.highest);
  measured_.emplace_back(values, range);
  return range;
}

std::size_t Plan::add_sum(const Column& values, const std::optional<Column>& factor, bool wraps) {
  State state{kernels::kSumState, values, factor, 2, positions_of(values)};
  const auto count_bits = static_cast<u32>(std::bit_width(rows_));
  u32 bits = 1 + magnitude_bits(values) + count_bits;
  if (factor) {
    const PositionRange other = positions_of(*factor);
    state.window = {state.window.lowest + other.lowest, state.window.highest + other.highest};
    // A variance multiplies the squares by their count.
    bits += magnitude_bits(*factor) + count_bits;
  }
  bits += state.window.highest - state.window.lowest;
  // The CPU adds 64 bits at a time.
  if (!wraps) state.words = 2 * kernels::divide_up(bits, 64);
  for (std::size_t i = 0; i < states_.size() && !factor; ++i) {
    const State& other = states_[i];
    if (other.is_sum() && is_same(other.values, values) && !other.factor &&
        other.words == state.words) {
      return i;
    }
  }
  states_.push_back(state);
  return states_.size() - 1;
}

std::size_t Plan::add_output(Output output) {
  const std::size_t slots = slot_count();
  if (output.finish == kernels::kFinishUnrounded) {
    const std::size_t words = kernels::kUnroundedHeaderWords + states_[output.state].words;
    output.results = workspace_.zeroed_scratch((slots + 1) * sizeof(u64));
    output.text = workspace_.allocate(slots * words * sizeof(u32));
  } else {
    output.results = workspace_.allocate(slots * value_bytes(output.type));
  }
  if (output.may_be_null) output.validity = workspace_.allocate(slots);
  outputs_.push_back(std::move(output));
  return outputs_.size() - 1;
}

std::vector<Column> Plan::run() {
  (workspace_.on_cpu() ? cpu_aggregate : gpu_aggregate)(workspace_, *this);
  std::vector<Column> results;
  results.reserve(outputs_.size());
  for (const Output& output : outputs_) {
    results.push_back(
        workspace_.column(output.type, slot_count(), output.results, output.validity, output.text));
  }
  return results;
}

std::size_t Plan::table_budget() const {
  return std::max(16 * rows_ * states_.size(), 64 * bytes_for(64));
}

std::size_t Plan::offset_of(std::size_t state, std::size_t slots) const {
  std::size_t offset = 0;
  for (std::size_t i = 0; i < state; ++i) {
    const std::size_t words = states_[i].words + (states_[i].is_sum() ? 1 : 0);
    offset += runtime::round_up(slots * words * sizeof(u32), kTableAlignment);
  }
  return offset;
}

kernels::U32Ptr Plan::table_of(Tables tables, std::size_t state) const {
  return kernels::U32Ptr(tables.address + offset_of(state, tables.capacity));
}

kernels::U32Ptr Plan::specials_of(Tables tables, std::size_t state) const {
  const std::size_t words = states_[state].is_sum() ? states_[state].words : 0;
  return kernels::U32Ptr(table_of(tables, state).address + tables.capacity * words * sizeof(u32));
}

kernels::FinishSlotsArgs Plan::finishing(const Output& output, Tables tables,
                                         std::size_t first_slot, std::size_t count) const {
  const std::size_t squares = output.squares.value_or(output.state);
  return {
      .table = table_of(tables, output.state),
      .specials = specials_of(tables, output.state),
      .squares = table_of(tables, squares),
      .counts = kernels::OptionalPtr(output.counts ? table_of(tables, *output.counts).address : 0),
      .results = output.results,
      .validity = output.validity ? output.validity : output.results,
      .text = output.text ? output.text : output.results,
      .count = static_cast<u32>(count),
      .first_slot = static_cast<u32>(first_slot),
      .finish = output.finish,
      .type = word_type(output.type),
      .has_validity = output.may_be_null,
      .digits = states_[output.state].words,
      .square_digits = states_[squares].words,
      .exponent = states_[output.state].exponent(),
      .ddof = output.ddof,
      .padding = 0};
}

std::size_t count_values(Workspace& workspace, const Column& column) {
  if (!may_have_nulls(column)) return column.size();
  Plan plan(workspace, column.size(), nullptr);
  plan.add_output(
      {kernels::kFinishCount, ColumnType::UInt32, plan.add_state(kernels::kCountState, column)});
  return workspace.read<u32>(data_of(plan.run()[0]).values);
}

}  // namespace lockstep::columns
