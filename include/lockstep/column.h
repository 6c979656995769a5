#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "lockstep/buffer.h"

namespace lockstep {

enum class ColumnType {
  Bool,  ///< A byte each, 0 or 1.
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Time,    ///< Ticks as an Int64 whose lowest value is a null, as in NumPy.
  String,  ///< Any bytes, compared as unsigned.
};

template <class T>
concept ColumnElement = std::is_arithmetic_v<T> && sizeof(T) <= 8;

class Column;

namespace columns {
struct ColumnData;
}

namespace detail {

template <class T>
constexpr ColumnType column_type_of() {
  using enum ColumnType;
  if (std::is_same_v<T, bool>) return Bool;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Float32 : Float64;
  if (std::is_signed_v<T>) {
    return sizeof(T) == 1 ? Int8 : sizeof(T) == 2 ? Int16 : sizeof(T) == 4 ? Int32 : Int64;
  }
  return sizeof(T) == 1 ? UInt8 : sizeof(T) == 2 ? UInt16 : sizeof(T) == 4 ? UInt32 : UInt64;
}

// Consecutive rows in host memory, in one of Apache Arrow's layouts.
struct ColumnChunk {
  enum class Layout { Values, Bits, Offsets32, Offsets64, Views };

  Layout layout = Layout::Values;
  std::size_t size = 0;
  std::size_t offset = 0;  // Of the first row, in each of the arrays.
  const void* values = nullptr;
  const std::uint8_t* valid_bits = nullptr;
  const std::uint8_t* valid_bytes = nullptr;
  std::vector<const char*> text = {};
  // If there is one, the values are indices into it.
  std::shared_ptr<const Column> dictionary = {};
  ColumnType index_type = ColumnType::UInt32;
};

}  // namespace detail

/// A read-only array of values that may be null, in host memory or on a device. Copies share it.
class Column {
 public:
  /// Reads the caller's memory, which must outlive the column. Unless `valid` is empty, it has a
  /// byte for each value, which is zero for a null.
  template <std::ranges::contiguous_range Values>
  requires ColumnElement<std::ranges::range_value_t<Values>> && std::ranges::borrowed_range<Values>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): a Column is no range.
  Column(Values&& values, std::span<const std::uint8_t> valid = {})
      : Column(detail::column_type_of<std::ranges::range_value_t<Values>>(),
               std::ranges::data(values), std::ranges::size(values), valid) {}

  /// Shares the buffer's memory, and keeps it alive.
  template <ColumnElement T>
  Column(const Buffer<T>& values) : Column(detail::column_type_of<T>(), values) {}

  /// Copies the strings.
  static Column of_strings(std::span<const std::string_view> strings,
                           std::span<const std::uint8_t> valid = {});

  /// The same bytes as values of another type, for the types that C++ lacks.
  Column as(ColumnType type) const;

  ColumnType type() const;
  std::size_t size() const;
  /// Whether it came from a `Buffer` or `to_device`, or is a result of such columns.
  bool is_on_device() const;
  /// False if it is known to have no null. For a result, true means that it has one.
  bool has_validity() const;

  /// `T` must have the size of a value. A null reads as zero, or as `Time`'s lowest value.
  template <ColumnElement T>
  std::vector<T> read() const {
    std::vector<T> values(size());
    read_values(values.data(), sizeof(T));
    return values;
  }
  std::vector<std::string> read_strings() const;
  /// A byte for each row, which is zero for a null.
  std::vector<std::uint8_t> read_valid() const;

  /// The values of a column on a device, without a copy.
  template <ColumnElement T>
  Buffer<T> buffer() const {
    Buffer<T> values;
    share_values(values, sizeof(T));
    return values;
  }

 private:
  friend struct columns::ColumnData;

  explicit Column(std::shared_ptr<const columns::ColumnData> data) : data_(std::move(data)) {}
  Column(ColumnType type, const void* values, std::size_t size,
         std::span<const std::uint8_t> valid);
  Column(ColumnType type, const detail::RawBuffer& values);

  void read_values(void* to, std::size_t element_bytes) const;
  void share_values(detail::RawBuffer& to, std::size_t element_bytes) const;

  std::shared_ptr<const columns::ColumnData> data_;
};

/// A column that stays where the device's buffers do.
Column to_device(const Device& device, const Column& column);

namespace detail {

// `owner` keeps the chunks' memory alive.
Column column_of_chunks(ColumnType type, std::vector<ColumnChunk> chunks,
                        std::shared_ptr<const void> owner);

// The column in host memory, as one chunk with no offset, dictionary or bits. Strings have 64-bit
// offsets that start at zero.
Column to_host(const Device& device, const Column& column);
const ColumnChunk& only_chunk(const Column& on_host);
// Whether `to_host` would give the column itself.
bool is_flat_on_host(const Column& column);

}  // namespace detail
}  // namespace lockstep
