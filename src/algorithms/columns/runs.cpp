#include "algorithms/columns/runs.h"

#include "algorithms/sort/arguments.h"

namespace lockstep::columns {

sorting::SortShape sort_shape(ColumnType codes, sorting::Payload payload) {
  const std::size_t bytes = value_bytes(codes);
  return {bytes, payload == sorting::Payload::None ? 0 : sizeof(u32), payload,
          sorting::stable_order_of({detail::KeyKind::Unsigned, bytes}, false)};
}

RowList sort_codes(Workspace& workspace, const Column& codes) {
  RowList order = all_rows(workspace, codes.size());
  workspace.sort(sort_shape(codes.type(), sorting::Payload::Values), data_of(codes).values,
                 order.rows, codes.size());
  return order;
}

Column flag_runs(Workspace& workspace, const Column& sorted) {
  const Array flags = workspace.scratch(sorted.size() * sizeof(u32));
  workspace.each(
      kernels::flag_runs,
      {.sorted = flat_arguments(sorted), .flags = flags, .count = static_cast<u32>(sorted.size())});
  return workspace.column(ColumnType::UInt32, sorted.size(), flags);
}

Ranks number_runs(Workspace& workspace, const Column& flags, const RowList& order) {
  const std::size_t rows = order.count;
  const Array& runs_so_far = data_of(flags).values;
  const Array ranks = workspace.scratch(rows * sizeof(u32));
  workspace.prefix_sums(runs_so_far, rows, sizeof(u32), true);
  workspace.each(kernels::scatter_ranks, {.order = order.rows,
                                          .runs_so_far = runs_so_far,
                                          .ranks = ranks,
                                          .count = static_cast<u32>(rows)});
  return {{workspace.column(ColumnType::UInt32, rows, ranks)},
          rows == 0 ? 0 : workspace.read<u32>(runs_so_far, rows - 1)};
}

Ranks rank_in_place(Workspace& workspace, const Column& codes) {
  const RowList order = sort_codes(workspace, codes);
  return number_runs(workspace, flag_runs(workspace, codes), order);
}

Ranks rank_by_sorting(Workspace& workspace, const Codes& codes) {
  Ranks ranks = rank_in_place(workspace, write_codes(workspace, codes));
  if (codes.part_count() > 1) {
    const Column both = ranks.parts[0];
    ranks.parts = {slice(both, 0, codes.rows(0)), slice(both, codes.rows(0), codes.rows(1))};
  }
  return ranks;
}

}  // namespace lockstep::columns
