// Columns to and from Apache Arrow's C data interface, whose specification gives these structs.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstring>
#include <deque>
#include <map>

#include "arrays.h"
#include "lockstep/column.h"
#include "module.h"

namespace lockstep::python {
namespace {

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

constexpr std::int64_t kNullableFlag = 2;

template <class Struct>
struct Released : Struct {
  Released() : Struct{} {}
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() {
    if (this->release != nullptr) this->release(this);
  }
};

using Chunk = detail::ColumnChunk;
using OwnedArrays = std::deque<Released<ArrowArray>>;

struct Format {
  ColumnType type;
  Chunk::Layout layout = Chunk::Layout::Values;
};

std::optional<Format> format_named(std::string_view name) {
  using enum ColumnType;
  using enum Chunk::Layout;
  static const std::map<std::string_view, Format> kFormats = {{"b", {Bool, Bits}},
                                                              {"c", {Int8}},
                                                              {"s", {Int16}},
                                                              {"i", {Int32}},
                                                              {"l", {Int64}},
                                                              {"C", {UInt8}},
                                                              {"S", {UInt16}},
                                                              {"I", {UInt32}},
                                                              {"L", {UInt64}},
                                                              {"e", {Float16}},
                                                              {"f", {Float32}},
                                                              {"g", {Float64}},
                                                              {"u", {String, Offsets32}},
                                                              {"z", {String, Offsets32}},
                                                              {"U", {String, Offsets64}},
                                                              {"Z", {String, Offsets64}},
                                                              {"vu", {String, Views}},
                                                              {"vz", {String, Views}},
                                                              {"tdD", {Int32}},
                                                              {"tts", {Int32}},
                                                              {"ttm", {Int32}}};
  if (const auto known = kFormats.find(name); known != kFormats.end()) return known->second;
  if (name.starts_with('t') && !name.starts_with("ti")) return Format{Time};
  return {};
}

std::optional<Format> format_of_values(const ArrowSchema& schema) {
  if (schema.dictionary == nullptr) return format_named(schema.format);
  if (schema.dictionary->dictionary != nullptr) return {};
  return format_named(schema.dictionary->format);
}

Chunk chunk_of(const ArrowSchema& schema, const ArrowArray& array) {
  const Format format = format_named(schema.format).value();
  Chunk chunk{.layout = format.layout,
              .size = static_cast<std::size_t>(array.length),
              .offset = static_cast<std::size_t>(array.offset),
              .values = array.buffers[1]};
  if (array.null_count != 0) chunk.valid_bits = static_cast<const std::uint8_t*>(array.buffers[0]);
  // The last buffer of views has the others' sizes.
  const std::int64_t end = array.n_buffers - (format.layout == Chunk::Layout::Views ? 1 : 0);
  for (std::int64_t i = 2; i < end; ++i) {
    chunk.text.push_back(static_cast<const char*>(array.buffers[i]));
  }
  if (schema.dictionary != nullptr) {
    chunk.index_type = format.type;
    chunk.dictionary = std::make_shared<const Column>(
        detail::column_of_chunks(format_of_values(schema).value().type,
                                 {chunk_of(*schema.dictionary, *array.dictionary)}, nullptr));
  }
  return chunk;
}

void list_formats(const ArrowSchema& schema, std::vector<std::string>& formats) {
  if (schema.dictionary != nullptr) return list_formats(*schema.dictionary, formats);
  formats.emplace_back(schema.format);
  for (std::int64_t i = 0; i < schema.n_children; ++i) list_formats(*schema.children[i], formats);
}

// The column, unless we lack its type, and the format of its values and of any nested fields.
using Imported = std::pair<std::optional<Column>, std::vector<std::string>>;

Imported import_arrays(const ArrowSchema& schema, const std::function<void(ArrowArray&)>& next) {
  Imported imported;
  list_formats(schema, imported.second);
  const std::optional<Format> format = format_of_values(schema);
  if (!format) return imported;
  const auto arrays = std::make_shared<OwnedArrays>();
  std::vector<Chunk> chunks;
  for (next(arrays->emplace_back()); arrays->back().release != nullptr;
       next(arrays->emplace_back())) {
    if (arrays->back().length != 0) chunks.push_back(chunk_of(schema, arrays->back()));
  }
  imported.first = detail::column_of_chunks(format->type, std::move(chunks), arrays);
  return imported;
}

template <class Struct>
Struct& opened(const nb::capsule& capsule, const char* name) {
  auto* const inside = static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (inside == nullptr) throw nb::python_error();
  if (inside->release == nullptr) throw nb::value_error("the Arrow data has been released");
  return *inside;
}

Imported import_array(const nb::capsule& schema, const nb::capsule& array) {
  auto& source = opened<ArrowArray>(array, "arrow_array");
  return import_arrays(opened<ArrowSchema>(schema, "arrow_schema"), [&](ArrowArray& to) {
    to = source;
    source.release = nullptr;
  });
}

Imported import_stream(const nb::capsule& capsule) {
  auto& stream = opened<ArrowArrayStream>(capsule, "arrow_array_stream");
  const auto check = [&](int error) {
    if (error == 0) return;
    const char* const cause = stream.get_last_error(&stream);
    nb::raise("the Arrow stream failed: %s", cause != nullptr ? cause : std::strerror(error));
  };
  Released<ArrowSchema> schema;
  check(stream.get_schema(&stream, &schema));
  return import_arrays(schema, [&](ArrowArray& to) { check(stream.get_next(&stream, &to)); });
}

template <class Struct, class Kept>
nb::capsule exported(Struct fields, std::unique_ptr<Kept> kept, const char* name) {
  auto owned = std::make_unique<Released<Struct>>();
  fields.release = [](Struct* self) {
    delete static_cast<Kept*>(self->private_data);
    self->release = nullptr;
  };
  fields.private_data = kept.release();
  static_cast<Struct&>(*owned) = fields;
  return {owned.release(), name,
          [](void* inside) noexcept { delete static_cast<Released<Struct>*>(inside); }};
}

// The first buffer is the bits of validity.
nb::tuple export_array(const std::string& format, std::int64_t length, std::int64_t null_count,
                       std::vector<HostArray> buffers) {
  struct Buffers {
    std::vector<HostArray> arrays;
    std::vector<const void*> addresses = {};
  };
  auto kept = std::make_unique<Buffers>(Buffers{std::move(buffers)});
  for (const HostArray& buffer : kept->arrays) kept->addresses.push_back(buffer.data());
  if (null_count == 0) kept->addresses.at(0) = nullptr;
  ArrowArray array{};
  array.length = length;
  array.null_count = null_count;
  array.n_buffers = std::ssize(kept->addresses);
  array.buffers = kept->addresses.data();

  auto kept_format = std::make_unique<std::string>(format);
  ArrowSchema schema{};
  schema.format = kept_format->c_str();
  schema.name = "";
  schema.flags = kNullableFlag;
  return nb::make_tuple(exported(schema, std::move(kept_format), "arrow_schema"),
                        exported(array, std::move(kept), "arrow_array"));
}

}  // namespace

void bind_arrow(nb::module_& module) {
  module.def("import_arrow_array", import_array);
  module.def("import_arrow_stream", import_stream);
  module.def("export_arrow_array", export_array);
}

}  // namespace lockstep::python
