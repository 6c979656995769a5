#include "algorithms/columns/gpu/take.h"

#include "algorithms/columns/steps.h"

namespace lockstep::columns {

Column gpu_take(Workspace& gpu, const Column& column, const RowList& rows, const Array& validity) {
  const bool is_string = column.type() == ColumnType::String;
  const auto count = static_cast<u32>(rows.count);
  const Array values = gpu.allocate((rows.count + is_string) * value_bytes(column.type()));
  gpu.launch(kernels::take_values, {.column = flat_arguments(column),
                                    .rows = rows.rows,
                                    .results = values,
                                    .validity = validity ? validity : values,
                                    .count = count,
                                    .row_count = static_cast<u32>(column.size()),
                                    .has_validity = static_cast<bool>(validity),
                                    .is_string = is_string});
  if (!is_string) return gpu.column(column.type(), count, values, validity);

  gpu.prefix_sums(values, rows.count + 1, sizeof(u64), false);
  const auto bytes = gpu.read<u64>(values, count);
  const u64 pieces = runtime::round_up(bytes, kernels::kTextPieceBytes) / kernels::kTextPieceBytes;
  runtime::check_count_limit(pieces);
  const Array text = gpu.allocate(bytes);
  gpu.launch(kernels::take_text, {.offsets = data_of(column).values,
                                  .text = data_of(column).text,
                                  .rows = rows.rows,
                                  .result_offsets = values,
                                  .result_text = text,
                                  .bytes = bytes,
                                  .count = static_cast<u32>(pieces),
                                  .row_count = count});
  return gpu.column(ColumnType::String, count, values, validity, text);
}

}  // namespace lockstep::columns
