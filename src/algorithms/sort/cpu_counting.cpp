#include "algorithms/sort/cpu_counting.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "algorithms/sort/cpu_presorted.h"

namespace lockstep::sorting {
namespace {

// The counters must stay in the second-level cache.
constexpr std::size_t kWidestWindow = std::size_t{1} << 18;
constexpr std::size_t kFewestKeysPerCounter = 4;

// The ranks that have a counter.
template <class Key>
struct Window {
  Key least;
  std::size_t size;
};

// Returns false at the first block with a rank outside the window, or once `missed` is set.
template <class Key>
bool count_ranks(std::span<const Key> keys, KeyOrder order, Window<Key> window,
                 const std::atomic<bool>& missed, u32* counts) {
  const WordOps<Key>& ops = word_ops<Key>();
  std::fill_n(counts, window.size, 0);
  alignas(kLineBytes) Key ranks[kBlockKeys];
  for (std::size_t first = 0; first < keys.size(); first += kBlockKeys) {
    const std::size_t count = std::min(kBlockKeys, keys.size() - first);
    ops.to_ranks(&keys[first], count, order, ranks);
    const Bounds<Key> found = ops.bounds(ranks, count);
    if (found.least < window.least || found.greatest - window.least >= window.size || missed) {
      return false;
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) ++counts[ranks[i] - window.least];
  }
  return true;
}

}  // namespace

template <class Key>
bool sort_by_counting(std::span<Key> keys, KeyOrder order, Bounds<Key> sampled, Pool pool) {
  const Key spread = sampled.greatest - sampled.least;
  if (spread >= kWidestWindow) return false;
  // The sample will have missed the rare ranks at either end.
  const Key margin = spread / 2 + 256;
  const Window<Key> window{sampled.least - std::min(sampled.least, margin), spread + 2 * margin};
  const std::size_t shortest =
      std::max(kFewestKeysPerCounter * window.size, 4 * Pool::kShortestRange);
  if (window.size > kWidestWindow || keys.size() < shortest) return false;

  const Stripes stripes = Stripes::of(keys.size(), shortest, thread_count());
  const auto counts_of = [&](std::size_t stripe) {
    return reinterpret_cast<u32*>(pool.at(stripes.begin(stripe)));
  };
  std::atomic<bool> missed = false;
  parallel_for_each(stripes.count, [&](std::size_t stripe) {
    const auto part = keys.subspan(stripes.begin(stripe), stripes.size(stripe));
    if (!count_ranks<Key>(part, order, window, missed, counts_of(stripe))) missed = true;
  });
  if (missed) return false;

  u32* const ends = counts_of(0);
  for (std::size_t stripe = 1; stripe < stripes.count; ++stripe) {
    std::transform(ends, ends + window.size, counts_of(stripe), ends, std::plus());
  }
  std::partial_sum(ends, ends + window.size, ends);
  for_each_piece(keys.size(), [&](std::size_t first, std::size_t count) {
    const std::size_t last = first + count;
    for (const u32* end = std::upper_bound(ends, ends + window.size, first); first < last; ++end) {
      const std::size_t stop = std::min<std::size_t>(*end, last);
      const Key key = key_of(window.least + static_cast<Key>(end - ends), order);
      std::fill(keys.data() + first, keys.data() + stop, key);
      first = stop;
    }
  });
  return true;
}

template bool sort_by_counting(std::span<u32>, KeyOrder, Bounds<u32>, Pool);
template bool sort_by_counting(std::span<u64>, KeyOrder, Bounds<u64>, Pool);

}  // namespace lockstep::sorting
