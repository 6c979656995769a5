// Joins and is_in. Both sides' keys become small numbers, which index a table of the right rows.
#include "algorithms/columns/call.h"
#include "algorithms/columns/runs.h"
#include "lockstep/relational.h"
#include "runtime/errors.h"

namespace lockstep {
namespace columns {
namespace {

struct NumberedSides {
  Column right;
  Column left;
  std::size_t numbers;
};

// The left keys, and then the right ones.
Columns checked_sides(const char* name, const Columns& left, const Columns& right) {
  check_keys(name, left);
  check_keys(name, right);
  if (left.size() != right.size()) {
    throw_error(ErrorKind::InvalidArgument, "{}: one side has {} key columns, but the other has {}",
                name, left.size(), right.size());
  }
  for (std::size_t i = 0; i < left.size(); ++i) check_comparable(name, left[i], right[i]);
  Columns both = left;
  both.insert(both.end(), right.begin(), right.end());
  return both;
}

NumberedSides number_sides(Workspace& workspace, const Columns& both) {
  const std::size_t width = both.size() / 2;
  std::vector<Key> keys;
  for (std::size_t i = 0; i < width; ++i) keys.push_back({{both[width + i], both[i]}});
  const Codes codes = encode_slots(workspace, keys, KeyUse::Matching);
  const Column numbers = write_codes(workspace, codes);
  return {slice(numbers, 0, codes.rows(0)), slice(numbers, codes.rows(0), codes.rows(1)),
          codes.highest + 1};
}

Column has_match(Workspace& workspace, const NumberedSides& sides) {
  const Array present = workspace.zeroed_scratch(sides.numbers);
  workspace.each(kernels::mark_present, {.numbers = data_of(sides.right).values,
                                         .present = present,
                                         .count = static_cast<u32>(sides.right.size())});
  return take_rows(workspace, workspace.column(ColumnType::Bool, sides.numbers, present),
                   {data_of(sides.left).values, sides.left.size()});
}

Columns pair_rows(Workspace& workspace, const NumberedSides& sides, bool keeps_unmatched) {
  const RowList order = sort_codes(workspace, sides.right);
  const Array bounds = workspace.zeroed_scratch(sides.numbers * sizeof(u64));
  workspace.each(kernels::bound_runs, {.sorted_numbers = data_of(sides.right).values,
                                       .bounds = bounds,
                                       .count = static_cast<u32>(order.count)});

  const auto rows = static_cast<u32>(sides.left.size());
  const kernels::JoinSides table{data_of(sides.left).values, bounds, order.rows};
  const Array starts = workspace.scratch((rows + 1) * sizeof(u64));
  workspace.each(kernels::count_pairs,
                 {.sides = table, .pairs = starts, .count = rows, .least = keeps_unmatched});
  workspace.prefix_sums(starts, rows + 1, sizeof(u64), false);
  const auto pairs = workspace.read<u64>(starts, rows);
  if (pairs > kMaxCount) {
    throw_error(ErrorKind::Capacity,
                "join: there are more than {} results, the most for one call; pass fewer keys",
                kMaxCount);
  }

  const Array left = workspace.allocate(pairs * sizeof(u64));
  const Array right = workspace.allocate(pairs * sizeof(u64));
  const kernels::WritePairsArgs args{.sides = table,
                                     .starts = starts,
                                     .left = left,
                                     .right = right,
                                     .count = static_cast<u32>(pairs),
                                     .left_rows = rows};
  workspace.each(kernels::write_pairs, args);
  return {workspace.column(ColumnType::Int64, pairs, left),
          workspace.column(ColumnType::Int64, pairs, right)};
}

}  // namespace
}  // namespace columns

JoinedRows join(const Device& device, const std::vector<Column>& left,
                const std::vector<Column>& right, JoinKind kind) {
  using namespace columns;
  const bool gives_pairs = kind == JoinKind::Inner || kind == JoinKind::Left;
  const auto work = [&](Workspace& workspace, const Columns& both) {
    const NumberedSides sides = number_sides(workspace, both);
    if (gives_pairs) return pair_rows(workspace, sides, kind == JoinKind::Left);
    const u64 unwanted = kind == JoinKind::Semi ? 0 : 1;
    return Columns{
        as_indices(workspace, rows_other_than(workspace, has_match(workspace, sides), unwanted))};
  };
  const Columns rows =
      run_call(device, "join", kSortingCall, checked_sides("join", left, right), work);
  return {rows[0], gives_pairs ? std::optional(rows[1]) : std::nullopt};
}

Column is_in(const Device& device, const std::vector<Column>& keys,
             const std::vector<Column>& among) {
  using namespace columns;
  const auto work = [](Workspace& workspace, const Columns& both) {
    return Columns{has_match(workspace, number_sides(workspace, both))};
  };
  return run_call(device, "isin", {4e-9, false}, checked_sides("isin", keys, among), work)[0];
}

}  // namespace lockstep
