#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "lockstep/batch.h"

namespace lockstep {

/// Sums wrap around. Over no elements, a sum is 0, a minimum the type's largest value, and a
/// maximum its lowest.
enum class Combine { Sum, Min, Max };

/// Floats are left out because their sums depend on the order of addition.
template <class T>
concept ScanElement = std::integral<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

template <class T>
concept SelectElement = std::is_trivially_copyable_v<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

namespace detail {

enum class ScanKind { Inclusive, Exclusive, Reduce };

struct ScanSpec {
  ScanKind kind;
  Combine combine;
  std::size_t element_bytes;
  bool is_signed;
};

template <class T>
constexpr ScanSpec scan_spec(ScanKind kind, Combine combine) {
  return {kind, combine, sizeof(T), std::is_signed_v<T>};
}

void scan(const Device& device, ScanSpec spec, std::span<const std::byte> items,
          std::span<std::byte> results);
void scan(Batch& batch, ScanSpec spec, const RawBuffer& items, RawBuffer& results, Count count);
std::size_t select(const Device& device, std::size_t element_bytes,
                   std::span<const std::byte> items, std::span<const std::uint8_t> flags,
                   std::span<std::byte> selected);
void select(Batch& batch, std::size_t element_bytes, const RawBuffer& items, const RawBuffer& flags,
            RawBuffer& selected, RawBuffer& selected_count, Count count);

}  // namespace detail

/// `results[i]` combines `items[0]` to `items[i]`. The two may be the same array.
template <ScanElement T>
void inclusive_scan(const Device& device, std::span<const std::type_identity_t<T>> items,
                    std::span<T> results, Combine combine = Combine::Sum) {
  detail::scan(device, detail::scan_spec<T>(detail::ScanKind::Inclusive, combine),
               std::as_bytes(items), std::as_writable_bytes(results));
}

/// `results[i]` combines the items before `items[i]`. The two may be the same array.
template <ScanElement T>
void exclusive_scan(const Device& device, std::span<const std::type_identity_t<T>> items,
                    std::span<T> results, Combine combine = Combine::Sum) {
  detail::scan(device, detail::scan_spec<T>(detail::ScanKind::Exclusive, combine),
               std::as_bytes(items), std::as_writable_bytes(results));
}

template <ScanElement T>
std::remove_const_t<T> reduce(const Device& device, std::span<T> items,
                              Combine combine = Combine::Sum) {
  std::remove_const_t<T> result{};
  detail::scan(device, detail::scan_spec<T>(detail::ScanKind::Reduce, combine),
               std::as_bytes(items), std::as_writable_bytes(std::span(&result, 1)));
  return result;
}

/// Copies the items whose flag is not zero, in order, and returns their number. If they do not
/// fit, it throws and writes nothing.
template <SelectElement T>
std::size_t select(const Device& device, std::span<const std::type_identity_t<T>> items,
                   std::span<const std::uint8_t> flags, std::span<T> selected) {
  return detail::select(device, sizeof(T), std::as_bytes(items), flags,
                        std::as_writable_bytes(selected));
}

template <ScanElement T>
void inclusive_scan(Batch& batch, const Buffer<T>& items, Buffer<T>& results,
                    Combine combine = Combine::Sum, Count count = {}) {
  detail::scan(batch, detail::scan_spec<T>(detail::ScanKind::Inclusive, combine), items, results,
               count);
}

template <ScanElement T>
void exclusive_scan(Batch& batch, const Buffer<T>& items, Buffer<T>& results,
                    Combine combine = Combine::Sum, Count count = {}) {
  detail::scan(batch, detail::scan_spec<T>(detail::ScanKind::Exclusive, combine), items, results,
               count);
}

/// Writes `result[0]`.
template <ScanElement T>
void reduce(Batch& batch, const Buffer<T>& items, Buffer<T>& result, Combine combine = Combine::Sum,
            Count count = {}) {
  detail::scan(batch, detail::scan_spec<T>(detail::ScanKind::Reduce, combine), items, result,
               count);
}

/// Leaves the number of flagged items in `selected_count[0]`, even when they do not fit.
template <SelectElement T>
void select(Batch& batch, const Buffer<T>& items, const Buffer<std::uint8_t>& flags,
            Buffer<T>& selected, Buffer<std::uint32_t>& selected_count, Count count = {}) {
  detail::select(batch, sizeof(T), items, flags, selected, selected_count, count);
}

}  // namespace lockstep
