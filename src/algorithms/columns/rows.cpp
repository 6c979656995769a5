#include "algorithms/columns/rows.h"

#include "algorithms/columns/cpu/take.h"
#include "algorithms/columns/gpu/take.h"
#include "algorithms/columns/steps.h"

namespace lockstep::columns {

RowList all_rows(Workspace& workspace, std::size_t count) {
  const Array rows = workspace.scratch(count * sizeof(u32));
  workspace.each(kernels::number_rows, {.rows = rows, .count = static_cast<u32>(count)});
  return {rows, count};
}

RowList rows_other_than(Workspace& workspace, const Column& column, u64 unwanted) {
  const std::size_t count = column.size();
  const Array flags = workspace.scratch(count);
  const Array rows = workspace.scratch(count * sizeof(u32));
  const Array selected = workspace.scratch(count * sizeof(u32));
  workspace.each(kernels::flag_rows, {.column = flat_arguments(flatten(workspace, column)),
                                      .flags = flags,
                                      .rows = rows,
                                      .unwanted = unwanted,
                                      .count = static_cast<u32>(count)});
  return {selected, workspace.select(rows, flags, count, selected)};
}

Column as_indices(Workspace& workspace, const RowList& rows) {
  const Array indices = workspace.allocate(rows.count * sizeof(u64));
  workspace.each(
      kernels::widen_values,
      {.column = flat_arguments(workspace.column(ColumnType::UInt32, rows.count, rows.rows)),
       .words = indices,
       .count = static_cast<u32>(rows.count)});
  return workspace.column(ColumnType::Int64, rows.count, indices);
}

Column take_rows(Workspace& workspace, const Column& column, const RowList& rows) {
  const bool has_validity = column.has_validity() || rows.may_lack_rows;
  const Array validity = has_validity ? workspace.allocate(rows.count) : Array{};
  return (workspace.on_cpu() ? cpu_take : gpu_take)(workspace, column, rows, validity);
}

Column flatten(Workspace& workspace, const Column& column) {
  return data_of(column).values ? column : take_rows(workspace, column, {{}, column.size()});
}

}  // namespace lockstep::columns
