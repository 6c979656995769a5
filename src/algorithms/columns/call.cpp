#include "algorithms/columns/call.h"

#include <algorithm>

#include "algorithms/columns/aggregation.h"
#include "algorithms/columns/rows.h"
#include "lockstep/table.h"
#include "runtime/choice/host_call.h"
#include "runtime/errors.h"

namespace lockstep::columns {
namespace {

using runtime::Access;
using runtime::DeviceChooser;
using Work = std::function<Columns(Workspace&, const Columns&)>;

Column flat_on_host(DeviceChooser& chooser, const Column& column) {
  Column result = column;
  chooser.threads().run([&] {
    Workspace cpu(*chooser.cpu());
    result = flatten(cpu, column);
  });
  return result;
}

// The column with `move(array)` for each of its arrays.
Column moved(const Workspace& to, const Column& flat,
             const std::function<Array(const Array&)>& move) {
  const ColumnData& data = data_of(flat);
  const auto if_present = [&](const Array& array) { return array ? move(array) : Array{}; };
  return to.column(data.type, data.size, move(data.values), if_present(data.validity),
                   if_present(data.text));
}

Column upload(DeviceChooser& chooser, Workspace& gpu, const Column& column) {
  if (data_of(column).gpu) return column;
  return moved(gpu, flat_on_host(chooser, column), [&](const Array& from) {
    Array to = gpu.scratch(from.region.size);
    gpu.recorder().upload({from.host<std::byte>(), from.region.size}, to.region);
    return to;
  });
}

// The copy is complete after the next wait.
Column download(DeviceChooser& chooser, runtime::Recorder& gpu, const Column& column) {
  Workspace cpu(*chooser.cpu());
  return moved(cpu, column, [&](const Array& from) {
    Array to = cpu.allocate(from.region.size);
    gpu.download(from.region, {to.host<std::byte>(), from.region.size});
    return to;
  });
}

Columns finished(Workspace& workspace, Columns results,
                 const std::shared_ptr<runtime::Context>& home) {
  for (Column& result : results) {
    ColumnData data = data_of(result);
    if (data.validity && count_values(workspace, result) == data.size) data.validity = {};
    data.home = home;
    result = ColumnData::share(std::move(data));
  }
  return results;
}

Columns run_on_gpu(DeviceChooser& chooser, runtime::Recorder& recorder, const char* name,
                   const Columns& inputs, const Work& work, bool results_stay) {
  Workspace gpu(recorder, name);
  Columns uploaded;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    std::size_t first = 0;
    while (&data_of(inputs[first]) != &data_of(inputs[i])) ++first;
    uploaded.push_back(first < i ? uploaded[first] : upload(chooser, gpu, inputs[i]));
  }
  const Columns on_gpu = finished(gpu, work(gpu, uploaded),
                                  results_stay ? recorder.context().shared_from_this() : nullptr);
  Columns results;
  for (const Column& result : on_gpu) {
    results.push_back(results_stay ? result : download(chooser, recorder, result));
  }
  recorder.run();
  return results;
}

runtime::Workload workload_of(CallCost cost, const Columns& inputs) {
  runtime::Workload work;
  for (const Column& input : inputs) {
    const auto rows = static_cast<double>(input.size());
    const std::size_t bytes = input.type() == ColumnType::String ? 24 : value_bytes(input.type());
    work.one_core_seconds += rows * cost.seconds_per_value;
    work.bytes_up += rows * static_cast<double>(bytes);
    if (cost.has_result_per_row) work.bytes_down = std::max(work.bytes_down, rows * sizeof(u64));
  }
  return work;
}

bool is_any_on(DeviceChooser& chooser, const char* name, const Columns& inputs) {
  for (const Column& input : inputs) {
    if (input.is_on_device() && data_of(input).home != chooser.resident()) {
      throw_error(ErrorKind::InvalidArgument, "{}: a column is on another Device than the call",
                  name);
    }
  }
  return std::ranges::any_of(inputs, &Column::is_on_device);
}

Columns run_where_it_belongs(const Device& device, const char* name, CallCost cost,
                             const Columns& inputs, const Work& work, bool results_stay) {
  DeviceChooser& chooser = Access::chooser(device);
  Columns results;
  auto on_gpu = [&](runtime::Recorder& recorder) {
    results = run_on_gpu(chooser, recorder, name, inputs, work, results_stay);
  };
  if (results_stay && !chooser.resident()->is_cpu()) {
    runtime::Recorder recorder(chooser.resident());
    on_gpu(recorder);
  } else if (results_stay || !runtime::try_on_gpu(chooser, workload_of(cost, inputs), on_gpu)) {
    chooser.counters().latest_on_gpu = false;
    const runtime::StageTimer timer(chooser.counters(), name);
    chooser.threads().run([&] {
      Workspace cpu(*chooser.cpu());
      results = finished(cpu, work(cpu, inputs), results_stay ? chooser.cpu() : nullptr);
    });
  }
  return results;
}

}  // namespace

Columns run_call(const Device& device, const char* name, CallCost cost, const Columns& inputs,
                 const Work& work) {
  return run_where_it_belongs(device, name, cost, inputs, work,
                              is_any_on(Access::chooser(device), name, inputs));
}

std::size_t check_keys(const char* name, const Columns& keys) {
  if (keys.empty()) throw_error(ErrorKind::InvalidArgument, "{}: there is no key column", name);
  for (const Column& key : keys) check_same_size(name, keys[0], key);
  if (keys[0].size() > kMaxTableEntries) {
    throw_error(ErrorKind::Capacity, "{}: {} rows are more than the {} that one call takes", name,
                keys[0].size(), kMaxTableEntries);
  }
  return keys[0].size();
}

void check_same_size(const char* name, const Column& a, const Column& b) {
  if (a.size() != b.size()) {
    throw_error(ErrorKind::InvalidArgument, "{}: one column has {} rows, but another has {}", name,
                a.size(), b.size());
  }
}

void refuse_type(const char* name, const char* role, const Column& column) {
  throw_error(ErrorKind::InvalidArgument, "{}: {} cannot be of type {}", name, role,
              type_name(column.type()));
}

}  // namespace lockstep::columns

namespace lockstep {

Column to_device(const Device& device, const Column& column) {
  if (columns::is_any_on(runtime::Access::chooser(device), "to_device", {column})) return column;
  const auto copy = [](columns::Workspace& workspace, const columns::Columns& inputs) {
    return columns::Columns{columns::take_rows(workspace, inputs[0], {{}, inputs[0].size()})};
  };
  return columns::run_where_it_belongs(device, "to_device", {}, {column}, copy, true)[0];
}

Column detail::to_host(const Device& device, const Column& column) {
  runtime::DeviceChooser& chooser = runtime::Access::chooser(device);
  const std::shared_ptr<runtime::Context>& gpu = columns::data_of(column).gpu;
  if (!gpu) return is_flat_on_host(column) ? column : columns::flat_on_host(chooser, column);
  runtime::Recorder recorder(gpu);
  recorder.stage("download");
  Column result = columns::download(chooser, recorder, column);
  recorder.run();
  return result;
}

}  // namespace lockstep
