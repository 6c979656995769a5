// The operations that sort: order_by, first_in_order, unique and search_sorted.
#include <algorithm>

#include "algorithms/columns/aggregation.h"
#include "algorithms/columns/call.h"
#include "algorithms/columns/runs.h"
#include "algorithms/sort/arguments.h"
#include "algorithms/top_k/cpu/top_k.h"
#include "algorithms/top_k/gpu/top_k.h"
#include "lockstep/relational.h"

namespace lockstep {
namespace columns {
namespace {

using sorting::Payload;

RowList lowest_codes(Workspace& workspace, const Column& codes, std::size_t k) {
  const sorting::SortShape shape = sort_shape(codes.type(), Payload::Indices);
  const Array& keys = data_of(codes).values;
  const Array top = workspace.scratch(k * shape.key_bytes);
  const Array rows = workspace.scratch(k * sizeof(u32));
  if (k == 0) return {rows, 0};
  if (workspace.on_cpu()) {
    ranking::cpu_top_k({shape.key_bytes, shape.order, keys.host<void>(), 1, codes.size(), k,
                        top.host<void>(), rows.host<u32>()},
                       workspace.context());
  } else {
    ranking::record_top_k(workspace.recorder(), {.key_bytes = shape.key_bytes,
                                                 .order = shape.order,
                                                 .keys = keys.region,
                                                 .count = runtime::known_count(codes.size()),
                                                 .row_length = 0,
                                                 .k = k,
                                                 .top_keys = top.region,
                                                 .top_indices = rows.region,
                                                 .top_count = {}});
  }
  return {rows, k};
}

Column run_lengths(Workspace& workspace, const RowList& starts, std::size_t rows) {
  const Array lengths = workspace.allocate(starts.count * sizeof(u64));
  workspace.each(kernels::measure_runs, {.starts = starts.rows,
                                         .lengths = lengths,
                                         .count = static_cast<u32>(starts.count),
                                         .rows = static_cast<u32>(rows)});
  return workspace.column(ColumnType::Int64, starts.count, lengths);
}

// Sorts the numbers themselves, which is quicker than sorting codes with their rows.
Columns distinct_numbers(Workspace& workspace, const Column& numbers) {
  const Column sorted = take_rows(workspace, numbers, {{}, numbers.size()});
  sorting::SortShape shape = sort_shape(numbers.type(), Payload::None);
  if (is_float(numbers.type())) shape.order.kind = kernels::kDistinctFloatKeys;
  if (kernels::is_signed_integer(word_type(numbers.type())))
    shape.order.kind = kernels::kSignedKeys;
  workspace.sort(shape, data_of(sorted).values, {}, sorted.size());
  const RowList starts = rows_other_than(workspace, flag_runs(workspace, sorted), 0);
  return {take_rows(workspace, sorted, starts), run_lengths(workspace, starts, sorted.size())};
}

// The keys, the counts, and perhaps the first rows and the inverse.
Columns distinct_keys(Workspace& workspace, const Columns& columns, bool with_indices) {
  const Column& first = columns[0];
  if (columns.size() == 1 && !with_indices && !may_have_nulls(first) &&
      first.type() != ColumnType::String && value_bytes(first.type()) >= sizeof(u32)) {
    return distinct_numbers(workspace, first);
  }
  std::vector<Key> keys;
  for (const Column& column : columns) keys.push_back({{column}});
  const Column codes = write_codes(workspace, encode(workspace, keys, KeyUse::Ordering));
  const RowList order = sort_codes(workspace, codes);
  const Column flags = flag_runs(workspace, codes);
  const RowList starts = rows_other_than(workspace, flags, 0);
  const Column first_rows =
      take_rows(workspace, workspace.column(ColumnType::UInt32, order.count, order.rows), starts);
  const RowList firsts{data_of(first_rows).values, starts.count};

  Columns results;
  for (const Column& column : columns) results.push_back(take_rows(workspace, column, firsts));
  results.push_back(run_lengths(workspace, starts, order.count));
  if (with_indices) {
    const Column inverse = number_runs(workspace, flags, order).parts[0];
    results.push_back(as_indices(workspace, firsts));
    results.push_back(as_indices(workspace, {data_of(inverse).values, order.count}));
  }
  return results;
}

}  // namespace
}  // namespace columns

using columns::Columns;
using columns::Workspace;

Column order_by(const Device& device, const std::vector<OrderKey>& keys) {
  using namespace columns;
  Columns inputs;
  for (const OrderKey& key : keys) inputs.push_back(key.column);
  const std::size_t rows = check_keys("order_by", inputs);
  const auto work = [&](Workspace& workspace, const Columns& here) {
    std::vector<Key> coded;
    for (std::size_t i = 0; i < here.size(); ++i) coded.push_back({{here[i]}, keys[i].descending});
    const Column codes = write_codes(workspace, encode(workspace, coded, KeyUse::Ordering));
    const Array order = workspace.scratch(rows * sizeof(u32));
    workspace.sort(sort_shape(codes.type(), sorting::Payload::Indices), data_of(codes).values,
                   order, rows);
    return Columns{as_indices(workspace, {order, rows})};
  };
  return run_call(device, "order_by", kSortingCall, inputs, work)[0];
}

Column first_in_order(const Device& device, const OrderKey& key, std::size_t k) {
  using namespace columns;
  check_keys("top_k", {key.column});
  const auto work = [&](Workspace& workspace, const Columns& here) {
    const std::size_t kept = std::min(k, count_values(workspace, here[0]));
    const Codes codes = encode(workspace, {{here, key.descending}}, KeyUse::Ordering);
    return Columns{
        as_indices(workspace, lowest_codes(workspace, write_codes(workspace, codes), kept))};
  };
  return run_call(device, "top_k", {2e-9, false}, {key.column}, work)[0];
}

Distinct unique(const Device& device, const std::vector<Column>& keys, bool with_indices) {
  columns::check_keys("unique", keys);
  const Columns results =
      columns::run_call(device, "unique", columns::kSortingCall, keys,
                        [&](Workspace& workspace, const Columns& here) {
                          return columns::distinct_keys(workspace, here, with_indices);
                        });
  const auto counts = results.begin() + static_cast<std::ptrdiff_t>(keys.size());
  Distinct distinct{{results.begin(), counts}, *counts, {}, {}};
  if (with_indices) {
    distinct.first_rows = counts[1];
    distinct.inverse = counts[2];
  }
  return distinct;
}

Column search_sorted(const Device& device, const Column& sorted, const Column& sought,
                     bool after_equals) {
  using namespace columns;
  if (sorted.type() == ColumnType::String) refuse_type("searchsorted", "the values", sorted);
  check_comparable("searchsorted", sorted, sought);
  const auto work = [&](Workspace& workspace, const Columns& here) {
    const Array places = workspace.allocate(sought.size() * sizeof(u64));
    workspace.each(kernels::search_sorted, {.sorted = flat_arguments(flatten(workspace, here[0])),
                                            .sought = flat_arguments(flatten(workspace, here[1])),
                                            .places = places,
                                            .sorted_bias = key_bias(sorted, sought),
                                            .sought_bias = key_bias(sought, sorted),
                                            .count = static_cast<u32>(sought.size()),
                                            .sorted_count = static_cast<u32>(sorted.size()),
                                            .after_equals = after_equals});
    return Columns{workspace.column(ColumnType::Int64, sought.size(), places)};
  };
  return run_call(device, "searchsorted", kStreamingCall, {sorted, sought}, work)[0];
}

}  // namespace lockstep
