#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "lockstep/sort.h"

namespace lockstep {

struct TopKOptions {
  bool smallest = false;
  /// Makes the keys a matrix, each row of which gives its own k. It must divide their number.
  std::optional<std::size_t> row_length = {};
};

/// For each row, min(k, its length) keys and their indices within the row.
template <class Key>
struct TopK {
  std::vector<Key> keys;
  std::vector<std::uint32_t> indices;
};

namespace detail {

std::size_t top_k_size(std::size_t count, std::size_t k, const TopKOptions& options);
void top_k(const Device& device, KeyType type, std::span<const std::byte> keys, std::size_t k,
           std::span<std::byte> top_keys, std::span<std::uint32_t> top_indices,
           const TopKOptions& options);
void top_k(Batch& batch, KeyType type, const RawBuffer& keys, std::size_t k, RawBuffer& top_keys,
           RawBuffer& top_indices, RawBuffer* top_count, const TopKOptions& options, Count count);

}  // namespace detail

/// The k largest keys, largest first, or the k smallest, smallest first. Ties go to the lower
/// index. -0 ties with +0, and NaNs tie with each other above every number.
template <SortKey Key>
TopK<std::remove_const_t<Key>> top_k(const Device& device, std::span<Key> keys, std::size_t k,
                                     const TopKOptions& options = {}) {
  const std::size_t size = detail::top_k_size(keys.size(), k, options);
  TopK<std::remove_const_t<Key>> top;
  top.keys.resize(size);
  top.indices.resize(size);
  detail::top_k(device, detail::kKeyType<Key>, std::as_bytes(keys), k,
                std::as_writable_bytes(std::span(top.keys)), top.indices, options);
  return top;
}

/// The outputs need room for the results of the largest count; the rest of them stays as it is.
/// A count on the device cannot be combined with rows.
template <SortKey Key>
void top_k(Batch& batch, const Buffer<Key>& keys, std::size_t k, Buffer<Key>& top_keys,
           Buffer<std::uint32_t>& top_indices, const TopKOptions& options = {}, Count count = {}) {
  detail::top_k(batch, detail::kKeyType<Key>, keys, k, top_keys, top_indices, nullptr, options,
                count);
}

/// Also leaves the number of results in `top_count[0]`, for a later step to take as its count.
template <SortKey Key>
void top_k(Batch& batch, const Buffer<Key>& keys, std::size_t k, Buffer<Key>& top_keys,
           Buffer<std::uint32_t>& top_indices, Buffer<std::uint32_t>& top_count,
           const TopKOptions& options = {}, Count count = {}) {
  detail::top_k(batch, detail::kKeyType<Key>, keys, k, top_keys, top_indices, &top_count, options,
                count);
}

}  // namespace lockstep
