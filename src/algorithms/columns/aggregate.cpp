// The entry points of aggregation: they check the call, and plan each aggregate.
#include "lockstep/aggregate.h"

#include <algorithm>

#include "algorithms/columns/aggregation.h"
#include "algorithms/columns/call.h"

namespace lockstep {
namespace columns {
namespace {

constexpr CallCost kSummingCall = {1e-9, false};
constexpr CallCost kGroupingCall = {4e-9, false};

bool picks_a_row(Aggregate aggregate) {
  return aggregate == Aggregate::First || aggregate == Aggregate::Last;
}

void check_aggregation(const char* name, const Aggregation& aggregation) {
  const ColumnType type = aggregation.values.type();
  const Aggregate which = aggregation.aggregate;
  if (type == ColumnType::String && !picks_a_row(which) && which != Aggregate::Count &&
      which != detail::kRowCount) {
    refuse_type(name, "values to sum or compare", aggregation.values);
  }
  if (type == ColumnType::Time && which == Aggregate::Variance) {
    refuse_type(name, "the values of a variance", aggregation.values);
  }
}

Output wrapped_sum(Plan& plan, const Column& values, const std::optional<Column>& factor,
                   ColumnType type) {
  return {kernels::kFinishWrappedSum, type, plan.add_sum(values, factor, true)};
}

Output row_output(Plan& plan, bool is_first, const std::optional<Column>& values) {
  return {is_first ? kernels::kFinishFirstRow : kernels::kFinishLastRow, ColumnType::UInt32,
          plan.add_state(is_first ? kernels::kFirstRowState : kernels::kLastRowState, values)};
}

Output output_of(Plan& plan, const Column& values, Aggregate which, unsigned ddof) {
  using namespace kernels;
  const ColumnType type = values.type();
  if (which == Aggregate::Count || which == detail::kRowCount) {
    return {kFinishCount, ColumnType::Int64,
            plan.add_state(kCountState,
                           which == Aggregate::Count ? std::optional(values) : std::nullopt)};
  }
  if (picks_a_row(which)) return row_output(plan, which == Aggregate::First, values);
  if (which == detail::kUnroundedSum || which == detail::kUnroundedSquares) {
    const bool squares = which == detail::kUnroundedSquares;
    return {kFinishUnrounded, ColumnType::String,
            plan.add_sum(values, squares ? std::optional(values) : std::nullopt, false)};
  }
  if (which == Aggregate::Sum) {
    if (is_float(type)) return {kFinishRoundedSum, type, plan.add_sum(values, {}, false)};
    return wrapped_sum(plan, values, {}, type == ColumnType::Time ? type : wide_type(type));
  }

  const bool is_extreme = which == Aggregate::Min || which == Aggregate::Max;
  Output output{kFinishMean, is_integer(type) && !is_extreme ? ColumnType::Float64 : type, 0};
  output.may_be_null = may_have_nulls(values) || plan.rows() == 0;
  if (is_extreme) {
    output.finish = which == Aggregate::Min ? kFinishMinimum : kFinishMaximum;
    output.state = plan.add_state(which == Aggregate::Min ? kLowestState : kHighestState, values);
  } else {
    output.state = plan.add_sum(values, {}, false);
  }
  if (which == Aggregate::Variance) {
    output.finish = kFinishVariance;
    output.squares = plan.add_sum(values, values, false);
    output.ddof = ddof;
  }
  if (output.may_be_null || !is_extreme) output.counts = plan.add_state(kCountState, values);
  return output;
}

// The aggregate from its output, which for the first and the last is only the row.
Column value_of(Workspace& workspace, const Column& output, const Column& values, Aggregate which) {
  if (!picks_a_row(which)) return output;
  return take_rows(
      workspace, values,
      {data_of(output).values, output.size(), may_have_nulls(values) || values.size() == 0});
}

Column aggregate_all(Workspace& workspace, const Column& values, Aggregate which, unsigned ddof) {
  Plan plan(workspace, values.size(), nullptr);
  plan.add_output(output_of(plan, values, which, ddof));
  return value_of(workspace, plan.run()[0], values, which);
}

// `columns` are the keys and then the values, and so are the results.
Columns aggregate_slots(Workspace& workspace, const Columns& columns,
                        const std::vector<Aggregation>& aggregations, const Codes& slots) {
  const std::size_t key_count = columns.size() - aggregations.size();
  Plan plan(workspace, slots.rows(), &slots);
  for (std::size_t i = 0; i < aggregations.size(); ++i) {
    plan.add_output(
        output_of(plan, columns[key_count + i], aggregations[i].aggregate, aggregations[i].ddof));
  }
  plan.add_output(row_output(plan, true, {}));
  Columns outputs = plan.run();

  const RowList used = rows_other_than(workspace, outputs.back(), kNoRow);
  if (used.count != plan.slot_count()) {
    for (Column& output : outputs) output = take_rows(workspace, output, used);
  }
  Columns results;
  for (std::size_t i = 0; i < key_count; ++i) {
    results.push_back(
        take_rows(workspace, columns[i], {data_of(outputs.back()).values, used.count}));
  }
  for (std::size_t i = 0; i < aggregations.size(); ++i) {
    results.push_back(
        value_of(workspace, outputs[i], columns[key_count + i], aggregations[i].aggregate));
  }
  return results;
}

Columns aggregate_groups(Workspace& workspace, const Columns& columns,
                         const std::vector<Aggregation>& aggregations) {
  std::vector<Key> keys;
  for (std::size_t i = 0; i + aggregations.size() < columns.size(); ++i)
    keys.push_back({{columns[i]}});
  if (const std::optional<Codes> guess = guess_slots(workspace, keys)) {
    Columns results = aggregate_slots(workspace, columns, aggregations, *guess);
    if (!guess->is_wrong_guess()) return results;
  }
  return aggregate_slots(workspace, columns, aggregations,
                         encode_slots(workspace, keys, KeyUse::Grouping));
}

ColumnType product_type(ColumnType a, ColumnType b) {
  if (is_integer(a) && is_integer(b)) {
    return wide_type(a) == wide_type(b) ? wide_type(a) : ColumnType::Int64;
  }
  if (is_integer(a) || is_integer(b)) return ColumnType::Float64;
  // Neither of the 16-bit floats holds the other.
  return a == b ? a : std::max({a, b, ColumnType::Float32});
}

}  // namespace
}  // namespace columns

Groups group_by(const Device& device, const std::vector<Column>& keys,
                const std::vector<Aggregation>& aggregations) {
  using namespace columns;
  check_keys("group_by", keys);
  Columns inputs = keys;
  for (const Aggregation& aggregation : aggregations) {
    check_aggregation("group_by", aggregation);
    check_same_size("group_by", keys[0], aggregation.values);
    inputs.push_back(aggregation.values);
  }
  const Columns results = run_call(device, "group_by", kGroupingCall, inputs,
                                   [&](Workspace& workspace, const Columns& here) {
                                     return aggregate_groups(workspace, here, aggregations);
                                   });
  const auto values = results.begin() + static_cast<std::ptrdiff_t>(keys.size());
  return {{results.begin(), values}, {values, results.end()}};
}

Column aggregate(const Device& device, const Aggregation& aggregation) {
  using namespace columns;
  check_aggregation("aggregate", aggregation);
  const auto work = [&](Workspace& workspace, const Columns& here) {
    return Columns{aggregate_all(workspace, here[0], aggregation.aggregate, aggregation.ddof)};
  };
  return run_call(device, "aggregate", kSummingCall, {aggregation.values}, work)[0];
}

Column dot(const Device& device, const Column& a, const Column& b) {
  using namespace columns;
  for (const Column& column : {a, b}) {
    if (column.type() >= ColumnType::Time) refuse_type("dot", "the values", column);
  }
  check_same_size("dot", a, b);
  const ColumnType type = product_type(a.type(), b.type());
  const auto work = [&](Workspace& workspace, const Columns& here) {
    Plan plan(workspace, a.size(), nullptr);
    plan.add_output(is_integer(type) ? wrapped_sum(plan, here[0], here[1], type)
                                     : Output{kernels::kFinishRoundedSum, type,
                                              plan.add_sum(here[0], here[1], false)});
    return plan.run();
  };
  return run_call(device, "dot", kSummingCall, {a, b}, work)[0];
}

template <std::floating_point T>
void aggregate(Batch& batch, const Buffer<T>& values, Buffer<T>& result, Aggregate which,
               unsigned ddof) {
  using namespace columns;
  runtime::Recorder& recorder = runtime::Access::recorder(batch);
  const Column input(values);
  if (which >= Aggregate::Count) refuse_type("aggregate", "a count", input);
  runtime::Access::use(recorder, values, "values");
  const runtime::Region output = runtime::Access::use(recorder, result, "the result", 1);
  recorder.record_whole([&] {
    if (recorder.on_cpu()) {
      recorder.stage("aggregate");
      return recorder.cpu_step([=, &context = recorder.context()] {
        Workspace cpu(context);
        *output.host<T>() = aggregate_all(cpu, input, which, ddof).template read<T>()[0];
      });
    }
    Workspace gpu(recorder, "aggregate", true);
    recorder.copy_counted(data_of(aggregate_all(gpu, input, which, ddof)).values.region, output,
                          runtime::known_count(1), sizeof(T));
  });
}

template void aggregate(Batch&, const Buffer<float>&, Buffer<float>&, Aggregate, unsigned);
template void aggregate(Batch&, const Buffer<double>&, Buffer<double>&, Aggregate, unsigned);

}  // namespace lockstep
