#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>

#include "lockstep/batch.h"

namespace lockstep {

/// Floats are in NumPy's order: a NaN of either sign is larger than any number.
template <class T>
concept SortKey = std::is_arithmetic_v<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

template <class T>
concept SortValue = std::is_trivially_copyable_v<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

namespace detail {
struct SegmentsAccess;
}

/// Ranges of the keys that are each sorted alone. By default all the keys are one segment.
class Segments {
 public:
  Segments() = default;

  /// The rows of a matrix. `length` must divide the number of keys.
  static Segments rows(std::size_t length) {
    Segments segments;
    segments.row_length_ = length;
    return segments;
  }

  /// Segment i runs from `offsets[i]` up to `offsets[i + 1]`. The offsets start at zero, never
  /// fall, and end at the number of keys. They are read during the call that takes them.
  static Segments at(std::span<const std::uint32_t> offsets) {
    Segments segments;
    segments.offsets_ = offsets;
    return segments;
  }

  /// For a batch: the offsets are read when the step runs. They may end before the keys do, and
  /// then the rest stay as they are.
  static Segments at(const Buffer<std::uint32_t>& offsets) {
    Segments segments;
    segments.on_device_ = &offsets;
    return segments;
  }

 private:
  friend struct detail::SegmentsAccess;

  std::optional<std::size_t> row_length_;
  std::optional<std::span<const std::uint32_t>> offsets_;
  const Buffer<std::uint32_t>* on_device_ = nullptr;
};

struct SortOptions {
  bool descending = false;
  /// Only the bits from `begin_bit` up to `end_bit` are compared, and ties keep their order. They
  /// are the bits of the key once it is mapped to an unsigned integer of the same order.
  unsigned begin_bit = 0;
  std::optional<unsigned> end_bit = {};  ///< By default, the width of the key.
  Segments segments = {};
};

namespace detail {

enum class KeyKind { Unsigned, Signed, Float };

struct KeyType {
  KeyKind kind;
  std::size_t bytes;
};

template <class T>
inline constexpr KeyType kKeyType = {std::is_floating_point_v<T> ? KeyKind::Float
                                     : std::is_signed_v<T>       ? KeyKind::Signed
                                                                 : KeyKind::Unsigned,
                                     sizeof(T)};

// `value_bytes` is zero for keys alone.
void sort(const Device& device, KeyType type, std::span<std::byte> keys, std::size_t value_bytes,
          std::span<std::byte> values, const SortOptions& options);
void sort(Batch& batch, KeyType type, RawBuffer& keys, std::size_t value_bytes, RawBuffer* values,
          const SortOptions& options, Count count);
void argsort(const Device& device, KeyType type, std::span<const std::byte> keys,
             std::span<std::uint32_t> indices, const SortOptions& options);
void argsort(Batch& batch, KeyType type, const RawBuffer& keys, RawBuffer& indices,
             const SortOptions& options, Count count);

}  // namespace detail

/// Every key keeps its bits. Ascending, -0 precedes +0, and NaNs come last in one fixed order.
template <SortKey Key>
void sort(const Device& device, std::span<Key> keys, const SortOptions& options = {}) {
  detail::sort(device, detail::kKeyType<Key>, std::as_writable_bytes(keys), 0, {}, options);
}

/// Stable in both directions. -0 ties with +0, and NaNs tie with each other.
template <SortKey Key, SortValue Value>
void sort_pairs(const Device& device, std::span<Key> keys, std::span<Value> values,
                const SortOptions& options = {}) {
  detail::sort(device, detail::kKeyType<Key>, std::as_writable_bytes(keys), sizeof(Value),
               std::as_writable_bytes(values), options);
}

/// The order that `sort_pairs` would give. Each index counts from the start of its segment.
template <SortKey Key>
void argsort(const Device& device, std::span<Key> keys, std::span<std::uint32_t> indices,
             const SortOptions& options = {}) {
  detail::argsort(device, detail::kKeyType<Key>, std::as_bytes(keys), indices, options);
}

/// In the forms for a batch, a count on the device cannot be combined with segments.
template <SortKey Key>
void sort(Batch& batch, Buffer<Key>& keys, const SortOptions& options = {}, Count count = {}) {
  detail::sort(batch, detail::kKeyType<Key>, keys, 0, nullptr, options, count);
}

template <SortKey Key, SortValue Value>
void sort_pairs(Batch& batch, Buffer<Key>& keys, Buffer<Value>& values,
                const SortOptions& options = {}, Count count = {}) {
  detail::sort(batch, detail::kKeyType<Key>, keys, sizeof(Value), &values, options, count);
}

template <SortKey Key>
void argsort(Batch& batch, const Buffer<Key>& keys, Buffer<std::uint32_t>& indices,
             const SortOptions& options = {}, Count count = {}) {
  detail::argsort(batch, detail::kKeyType<Key>, keys, indices, options, count);
}

}  // namespace lockstep
