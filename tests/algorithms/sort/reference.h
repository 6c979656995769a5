// Sorts and top-k by plain comparisons.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <type_traits>
#include <vector>

namespace lockstep::reference {

using Indices = std::vector<std::uint32_t>;

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
BitsOf<T> bits_of(T key) {
  return std::bit_cast<BitsOf<T>>(key);
}

struct Ordering {
  bool descending = false;
  unsigned begin_bit = 0;
  std::optional<unsigned> end_bit = {};
  Indices offsets = {};  // Empty for one segment.
};

template <class T>
bool is_less(T first, T second) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(first) || std::isnan(second)) return !std::isnan(first);
  }
  return first < second;
}

// Like `is_less`, but no two bit patterns tie.
template <class T>
bool is_less_or_wins_tie(T first, T second) {
  if constexpr (std::is_floating_point_v<T>) {
    if (first == 0 && second == 0) return std::signbit(first) && !std::signbit(second);
    if (std::isnan(first) && std::isnan(second)) {
      const bool both_negative = std::signbit(first) && std::signbit(second);
      return both_negative ? bits_of(first) > bits_of(second) : bits_of(first) < bits_of(second);
    }
  }
  return is_less(first, second);
}

// The unsigned integer of the same order, whose bits a bit range picks from.
template <class T>
BitsOf<T> as_unsigned(T key) {
  constexpr BitsOf<T> kHalf = BitsOf<T>{1} << (8 * sizeof(T) - 1);
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(key)) return ~BitsOf<T>{0};
    return key < 0 ? kHalf - 1 - bits_of(-key) : kHalf + bits_of(std::abs(key));
  }
  return std::is_signed_v<T> ? bits_of(key) + kHalf : bits_of(key);
}

template <class T>
bool has_bit_range(const Ordering& ordering) {
  return ordering.begin_bit != 0 || ordering.end_bit.value_or(8 * sizeof(T)) != 8 * sizeof(T);
}

// Calls `visit(begin, end)` for each segment.
template <class Visit>
void for_each_segment(const Ordering& ordering, std::size_t count, Visit visit) {
  if (ordering.offsets.empty()) visit(0, count);
  for (std::size_t i = 1; i < ordering.offsets.size(); ++i) {
    visit(ordering.offsets[i - 1], ordering.offsets[i]);
  }
}

template <class T>
Indices argsort(const std::vector<T>& keys, const Ordering& ordering) {
  const unsigned above = 8 * sizeof(T) - ordering.end_bit.value_or(8 * sizeof(T));
  const auto field = [&](T key) {
    return as_unsigned(key) << above >> above >> ordering.begin_bit;
  };
  const bool ranged = has_bit_range<T>(ordering);
  Indices indices(keys.size());
  for_each_segment(ordering, keys.size(), [&](std::size_t begin, std::size_t end) {
    std::iota(indices.data() + begin, indices.data() + end, 0);
    std::stable_sort(indices.data() + begin, indices.data() + end, [&](auto left, auto right) {
      const T first = keys[begin + (ordering.descending ? right : left)];
      const T second = keys[begin + (ordering.descending ? left : right)];
      return ranged ? field(first) < field(second) : is_less(first, second);
    });
  });
  return indices;
}

template <class T>
std::vector<T> reordered(const std::vector<T>& items, const Indices& indices,
                         const Ordering& ordering) {
  std::vector<T> result = items;
  for_each_segment(ordering, items.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) result[i] = items[begin + indices[i]];
  });
  return result;
}

template <class T>
std::vector<T> sort(std::vector<T> keys, const Ordering& ordering) {
  if (has_bit_range<T>(ordering)) return reordered(keys, argsort(keys, ordering), ordering);
  for_each_segment(ordering, keys.size(), [&](std::size_t begin, std::size_t end) {
    std::sort(keys.data() + begin, keys.data() + end,
              [](T first, T second) { return is_less_or_wins_tie(first, second); });
    if (ordering.descending) std::reverse(keys.data() + begin, keys.data() + end);
  });
  return keys;
}

inline Indices row_offsets(std::size_t count, std::size_t row_length) {
  Indices offsets = {0};
  while (offsets.back() < count) offsets.push_back(offsets.back() + row_length);
  return offsets;
}

// The first k of each row, for a matrix that is sorted row by row.
template <class T>
std::vector<T> leading(const std::vector<T>& matrix, std::size_t row_length, std::size_t k) {
  std::vector<T> result;
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    if (i % row_length < k) result.push_back(matrix[i]);
  }
  return result;
}

}  // namespace lockstep::reference
