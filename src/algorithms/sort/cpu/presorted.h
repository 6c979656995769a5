// The fast path for input that is already sorted, or sorted in reverse.
#pragma once

#include <algorithm>
#include <atomic>

#include "algorithms/sort/cpu/records.h"
#include "algorithms/sort/cpu/workspace.h"

namespace lockstep::sorting {

inline constexpr std::size_t kTrendBlockKeys = 4 * kBlockKeys;

inline bool is_mixed(Trend trend) { return (trend & kRise) != 0 && (trend & kFall) != 0; }

template <class Range>
Trend trend_of(const Range& records, KeyOrder order) {
  using Key = typename Range::Key;
  const WordOps<Key>& ops = word_ops<Key>();
  const auto trend_from = [&](std::size_t first, std::size_t count) {
    Key buffer[kTrendBlockKeys + 1];
    return ops.trend(records.load_keys(first, count + 1, buffer), count + 1, order);
  };
  // Unsorted input usually shows in the first block, before any other thread is woken.
  const std::size_t total = records.size - 1;
  std::atomic<Trend> seen = trend_from(0, std::min(total, kBlockKeys));
  if (is_mixed(seen)) return seen;
  for_each_piece(total, [&](std::size_t begin, std::size_t count) {
    for (std::size_t first = begin; first < begin + count && !is_mixed(seen);
         first += kTrendBlockKeys) {
      const Trend trend = trend_from(first, std::min(kTrendBlockKeys, begin + count - first));
      if ((trend & ~seen) != 0) seen |= trend;
    }
  });
  return seen;
}

template <class T>
void reverse(T* items, std::size_t size) {
  for_each_piece(size / 2, [&](std::size_t first, std::size_t count) {
    std::swap_ranges(items + first, items + first + count,
                     std::reverse_iterator(items + size - first));
  });
}

// Returns false, having written nothing, if the records need a real sort.
template <class Range>
bool finish_if_presorted(const Range& records, KeyOrder order, bool stable) {
  const Trend trend = trend_of(records, order);
  const bool backwards = (trend & kFall) != 0;
  if (is_mixed(trend) || (backwards && stable && (trend & kTie) != 0)) return false;

  if constexpr (Range::kHasValues) {
    auto* const values = records.values + records.begin;
    if (records.layout == Layout::IndicesImplicit) {
      for_each_piece(records.size, [&](std::size_t first, std::size_t count) {
        records.load_values(first, count, values + first);
      });
    }
    if (backwards) reverse(values, records.size);
  }
  if (backwards && records.writes_keys()) reverse(records.keys + records.begin, records.size);
  return true;
}

}  // namespace lockstep::sorting
