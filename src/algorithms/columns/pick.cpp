// The operations that need no keys: take, compress and cumulative_sum.
#include "algorithms/columns/call.h"
#include "algorithms/columns/codes.h"
#include "lockstep/relational.h"
#include "runtime/errors.h"

namespace lockstep {
namespace columns {
namespace {

RowList checked_rows(Workspace& workspace, const Column& indices, std::size_t row_count,
                     bool negative_is_null) {
  const u32 type = word_type(indices.type());
  const u64 zero = kernels::key_of_word(0, type);
  const KeyRange range = key_range(workspace, indices);
  const bool has_negative = !range.is_empty() && range.lowest < zero;
  if (!range.is_empty() && range.highest >= zero + row_count) {
    throw_error(ErrorKind::InvalidArgument, "take: the index {} is out of range for {} rows",
                range.highest - zero, row_count);
  }
  if (has_negative && !negative_is_null && zero - range.lowest > row_count) {
    throw_error(ErrorKind::InvalidArgument, "take: the index -{} is out of range for {} rows",
                zero - range.lowest, row_count);
  }
  const Array rows = workspace.scratch(indices.size() * sizeof(u32));
  workspace.each(kernels::rows_of_indices, {.indices = flat_arguments(flatten(workspace, indices)),
                                            .rows = rows,
                                            .wrap = negative_is_null ? 0 : row_count,
                                            .count = static_cast<u32>(indices.size()),
                                            .row_count = static_cast<u32>(row_count)});
  return {rows, indices.size(), indices.has_validity() || (has_negative && negative_is_null)};
}

}  // namespace
}  // namespace columns

Column take(const Device& device, const Column& values, const Column& indices,
            bool negative_is_null) {
  using namespace columns;
  if (!is_integer(indices.type()) || indices.type() == ColumnType::Bool) {
    refuse_type("take", "indices", indices);
  }
  const auto work = [&](Workspace& workspace, const Columns& here) {
    return Columns{take_rows(workspace, here[0],
                             checked_rows(workspace, here[1], values.size(), negative_is_null))};
  };
  return run_call(device, "take", kStreamingCall, {values, indices}, work)[0];
}

Column compress(const Device& device, const Column& condition, const Column& values) {
  using namespace columns;
  if (!is_integer(condition.type())) refuse_type("compress", "a condition", condition);
  check_same_size("compress", condition, values);
  const auto work = [](Workspace& workspace, const Columns& here) {
    return Columns{take_rows(workspace, here[1], rows_other_than(workspace, here[0], 0))};
  };
  return run_call(device, "compress", kStreamingCall, {condition, values}, work)[0];
}

Column cumulative_sum(const Device& device, const Column& values) {
  using namespace columns;
  if (!is_integer(values.type())) refuse_type("cumsum", "the values", values);
  const auto work = [&](Workspace& workspace, const Columns& here) {
    const std::size_t rows = values.size();
    const Column flat = flatten(workspace, here[0]);
    const Array sums = workspace.allocate(rows * sizeof(u64));
    workspace.each(
        kernels::widen_values,
        {.column = flat_arguments(flat), .words = sums, .count = static_cast<u32>(rows)});
    workspace.prefix_sums(sums, rows, sizeof(u64), true);
    const Column result =
        workspace.column(wide_type(values.type()), rows, sums, data_of(flat).validity);
    // Taking copies the validity, and puts zeros under the nulls.
    return Columns{flat.has_validity() ? take_rows(workspace, result, {{}, rows}) : result};
  };
  return run_call(device, "cumsum", kStreamingCall, {values}, work)[0];
}

}  // namespace lockstep
