// The inside of a `Column`.
#pragma once

#include <memory>
#include <vector>

#include "kernel/adapters/host.h"
// After the adapter.
#include "algorithms/columns/kernels/words.h"
#include "lockstep/column.h"
#include "runtime/access.h"

namespace lockstep::columns {

using detail::ColumnChunk;
using kernels::kNoRow;

// Memory on the CPU or a GPU, with what keeps it alive.
struct Array {
  runtime::Region region;
  std::shared_ptr<const void> owner;
  // Unless the memory is scratch or the caller's, a `Buffer` can share it through this.
  std::shared_ptr<runtime::BufferStorage> storage = {};

  static Array borrowing(const void* host, std::size_t bytes, std::shared_ptr<const void> owner);

  explicit operator bool() const { return region.memory != nullptr; }
  Array slice(std::size_t start, std::size_t bytes) const {
    return {region.slice(start, bytes), owner};
  }
  template <class T>
  T* host() const {
    return region.host<T>();
  }
  template <class T>
  operator kernels::Ptr<T>() const {
    return region;
  }
};

// A flat column has `values`, and the kernels read only those. Any that the CPU can read has
// `chunks`.
struct ColumnData {
  ColumnType type = ColumnType::Int64;
  std::size_t size = 0;
  Array values = {};
  Array validity = {};
  Array text = {};
  std::shared_ptr<runtime::Context> gpu = {};   // Where the arrays lie, unless in host memory.
  std::shared_ptr<runtime::Context> home = {};  // Set if the user keeps it on a device.

  std::vector<ColumnChunk> chunks = {};
  std::vector<std::size_t> chunk_ends = {};
  std::shared_ptr<const void> chunk_owner = {};
  bool has_validity = false;

  static const ColumnData& of(const Column& column) { return *column.data_; }
  // Fills in what follows from the rest.
  static Column share(ColumnData data);
};

inline const ColumnData& data_of(const Column& column) { return ColumnData::of(column); }

// The dialect's form of a type. Strings give that of their offsets.
u32 word_type(ColumnType type);
const char* type_name(ColumnType type);

inline std::size_t value_bytes(ColumnType type) { return word_type(type) & kernels::kTypeBytes; }
inline bool is_float(ColumnType type) { return kernels::is_float(word_type(type)); }
// Bool is one, and Time is not.
inline bool is_integer(ColumnType type) { return type <= ColumnType::UInt64; }

// The type of a sum of integers, as in NumPy.
inline ColumnType wide_type(ColumnType integer) {
  return integer >= ColumnType::UInt8 ? ColumnType::UInt64 : ColumnType::Int64;
}

inline bool may_have_nulls(const Column& column) {
  return column.has_validity() || column.type() == ColumnType::Time;
}

kernels::FlatColumn flat_arguments(const Column& flat);

// Without a copy. The slice of a column on a GPU is not aligned for sorting or scanning.
Column slice(const Column& numbers, std::size_t first, std::size_t size);

}  // namespace lockstep::columns
