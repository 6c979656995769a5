// The plan of an aggregation: the states that each slot keeps, and the results made from them.
#pragma once

#include <optional>
#include <vector>

#include "algorithms/columns/codes.h"

namespace lockstep::columns {

// The positions of a column's numbers that are not zero; see `kernels::Number`.
struct PositionRange {
  u32 lowest = ~u32{0};
  u32 highest = 0;
};

struct State {
  u32 kind;
  std::optional<Column> values = {};  // Without them, it takes every row.
  std::optional<Column> factor = {};
  u32 words = 1;
  // The positions that a sum has room for.
  PositionRange window = {};

  bool is_sum() const { return kind == kernels::kSumState; }
  i32 exponent() const;
};

struct Output {
  u32 finish;
  ColumnType type;
  std::size_t state;
  std::optional<std::size_t> counts = {};
  std::optional<std::size_t> squares = {};
  bool may_be_null = false;
  u32 ddof = 0;
  Array results = {};
  Array validity = {};
  Array text = {};
};

// Each state's table, one after another. A sum's is followed by a word of specials for each slot.
struct Tables {
  u64 address;
  std::size_t capacity;  // In slots.
};

class Plan {
 public:
  // Without codes, all rows are in one slot.
  Plan(Workspace& workspace, std::size_t rows, const Codes* slots);

  // Each returns the state's index. All but a sum of products are shared with equal ones.
  std::size_t add_state(u32 kind, const std::optional<Column>& values);
  std::size_t add_sum(const Column& values, const std::optional<Column>& factor, bool wraps);
  // Returns its index.
  std::size_t add_output(Output output);

  // A column for each output, with a row for each slot.
  std::vector<Column> run();

  std::size_t rows() const { return rows_; }
  const Codes* codes() const { return codes_; }
  std::size_t slot_count() const { return codes_ != nullptr ? codes_->highest + 1 : 1; }
  // So few that work on every slot is cheap beside that on the rows.
  bool has_few_slots() const;
  const std::vector<State>& states() const { return states_; }
  const std::vector<Output>& outputs() const { return outputs_; }

  std::size_t bytes_for(std::size_t slots) const { return offset_of(states_.size(), slots); }
  // The most that all tables together should take: a small multiple of the input.
  std::size_t table_budget() const;
  kernels::U32Ptr table_of(Tables tables, std::size_t state) const;
  kernels::U32Ptr specials_of(Tables tables, std::size_t state) const;
  // For the first `count` slots of tables that start at `first_slot`.
  kernels::FinishSlotsArgs finishing(const Output& output, Tables tables, std::size_t first_slot,
                                     std::size_t count) const;

 private:
  std::size_t offset_of(std::size_t state, std::size_t slots) const;
  PositionRange positions_of(const Column& values);

  Workspace& workspace_;
  std::size_t rows_;
  const Codes* codes_;
  std::vector<State> states_;
  std::vector<Output> outputs_;
  std::vector<std::pair<Column, PositionRange>> measured_;
};

// How many are not null.
std::size_t count_values(Workspace& workspace, const Column& column);

}  // namespace lockstep::columns
