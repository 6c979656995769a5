#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "lockstep/aggregate.h"
#include "lockstep/relational.h"
#include "module.h"

namespace lockstep::python {
namespace {

using Columns = std::vector<Column>;
using Bytes = HostArrayOf<std::uint8_t>;

// The Python modules have checked the sizes.
Column column_on_host(ColumnType type, std::size_t size, const Bytes& values,
                      const std::optional<Bytes>& valid, const std::optional<Bytes>& text) {
  detail::ColumnChunk chunk{.size = size, .values = values.data()};
  if (valid) chunk.valid_bytes = valid->data();
  if (text) {
    chunk.layout = detail::ColumnChunk::Layout::Offsets64;
    chunk.text = {reinterpret_cast<const char*>(text->data())};
  }
  return detail::column_of_chunks(
      type, {chunk},
      std::make_shared<std::vector<std::optional<Bytes>>>(
          std::initializer_list<std::optional<Bytes>>{values, valid, text}));
}

Column column_on_device(ColumnType type, const DeviceMemory& memory) {
  return std::visit([&](const auto& buffer) { return Column(buffer).as(type); }, memory.buffer);
}

// The bytes of a flat column's values or offsets, of its validity and of its text.
nb::tuple host_buffers(const Column& column, std::size_t value_bytes) {
  const detail::ColumnChunk& chunk = detail::only_chunk(column);
  const auto share = [owner = nb::find(column)](const void* bytes, std::size_t size) {
    return nb::object(
        nb::ndarray<nb::numpy, std::uint8_t>(const_cast<void*>(bytes), {size}, owner).cast());
  };
  const bool has_text = column.type() == ColumnType::String;
  return nb::make_tuple(
      share(chunk.values, (chunk.size + has_text) * value_bytes),
      chunk.valid_bytes == nullptr ? nb::none() : share(chunk.valid_bytes, chunk.size),
      has_text ? share(chunk.text[0], static_cast<const std::uint64_t*>(chunk.values)[chunk.size])
               : nb::none());
}

// `like` gives the dtype.
DeviceMemory device_memory(const Column& column, const HostArray& like) {
  return with_key_type<std::uint8_t>(like.dtype(), [&]<class T>(T) {
    return DeviceMemory{{}, column.buffer<T>()};
  });
}

std::pair<Columns, Columns> group_columns(
    const Device& device, const Columns& keys,
    const std::vector<std::tuple<Column, Aggregate, unsigned>>& wanted) {
  std::vector<Aggregation> aggregations;
  aggregations.reserve(wanted.size());
  for (const auto& [values, which, ddof] : wanted) aggregations.push_back({values, which, ddof});
  Groups groups = group_by(device, keys, aggregations);
  return {std::move(groups.keys), std::move(groups.values)};
}

Column aggregate_column(const Device& device, const Column& values, Aggregate which,
                        unsigned ddof) {
  return aggregate(device, {values, which, ddof});
}

Column order_columns(const Device& device, const std::vector<std::pair<Column, bool>>& wanted) {
  std::vector<OrderKey> keys;
  keys.reserve(wanted.size());
  for (const auto& [column, descending] : wanted) keys.push_back({column, descending});
  return order_by(device, keys);
}

Column first_rows(const Device& device, const Column& column, bool descending, std::size_t k) {
  return first_in_order(device, {column, descending}, k);
}

auto distinct_rows(const Device& device, const Columns& keys, bool with_indices) {
  const Distinct distinct = unique(device, keys, with_indices);
  return std::tuple(distinct.keys, distinct.first_rows, distinct.inverse, distinct.counts);
}

auto join_columns(const Device& device, const Columns& left, const Columns& right, JoinKind kind) {
  const JoinedRows rows = join(device, left, right, kind);
  return std::pair(rows.left, rows.right);
}

template <class Result, class... Arguments>
auto releasing_gil(Result (*function)(Arguments...)) {
  return
      [=](Arguments... arguments) { return without_gil([&] { return function(arguments...); }); };
}

void bind_column_enums(nb::module_& module) {
  nb::enum_<ColumnType> types(module, "ColumnType");
  int number = 0;
  for (const char* name :
       {"bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16",
        "bfloat16", "float32", "float64", "time", "string"}) {
    types.value(name, static_cast<ColumnType>(number++));
  }
  nb::enum_<Aggregate>(module, "Aggregate")
      .value("sum", Aggregate::Sum)
      .value("mean", Aggregate::Mean)
      .value("var", Aggregate::Variance)
      .value("min", Aggregate::Min)
      .value("max", Aggregate::Max)
      .value("first", Aggregate::First)
      .value("last", Aggregate::Last)
      .value("count", Aggregate::Count)
      .value("unrounded_sum", detail::kUnroundedSum)
      .value("unrounded_squares", detail::kUnroundedSquares)
      .value("rows", detail::kRowCount);
  nb::enum_<JoinKind>(module, "JoinKind")
      .value("inner", JoinKind::Inner)
      .value("left", JoinKind::Left)
      .value("semi", JoinKind::Semi)
      .value("anti", JoinKind::Anti);
}

}  // namespace

void bind_columns(nb::module_& module) {
  bind_column_enums(module);
  nb::class_<Column>(module, "Column")
      .def_prop_ro("type", &Column::type)
      .def_prop_ro("size", &Column::size)
      .def_prop_ro("is_on_device", &Column::is_on_device)
      .def_prop_ro("has_validity", &Column::has_validity)
      .def_prop_ro("is_flat_on_host", detail::is_flat_on_host)
      .def("host_buffers", host_buffers)
      .def("device_memory", device_memory);
  module.def("column_on_host", column_on_host, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg().none());
  module.def("column_on_device", column_on_device, nb::keep_alive<0, 2>());
  module.def("to_host", releasing_gil(detail::to_host));
  module.def("to_device", releasing_gil(to_device));
  module.def("group_by", releasing_gil(group_columns));
  module.def("aggregate", releasing_gil(aggregate_column));
  module.def("dot", releasing_gil(dot));
  module.def("order_by", releasing_gil(order_columns));
  module.def("first_in_order", releasing_gil(first_rows));
  module.def("unique", releasing_gil(distinct_rows));
  module.def("join", releasing_gil(join_columns));
  module.def("is_in", releasing_gil(is_in));
  module.def("take", releasing_gil(take));
  module.def("compress", releasing_gil(compress));
  module.def("cumulative_sum", releasing_gil(cumulative_sum));
  module.def("search_sorted", releasing_gil(search_sorted));
}

}  // namespace lockstep::python
