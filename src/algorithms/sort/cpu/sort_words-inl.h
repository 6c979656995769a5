// Sorts unsigned words that fit in the cache, by the method that suits their spread and the
// vectors.

#if defined(LOCKSTEP_SORT_CPU_SORT_WORDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_SORT_CPU_SORT_WORDS_INL_H
#undef LOCKSTEP_SORT_CPU_SORT_WORDS_INL_H
#else
#define LOCKSTEP_SORT_CPU_SORT_WORDS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <numeric>

#include "algorithms/sort/cpu/quicksort-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::sorting::HWY_NAMESPACE {

// A quicksort for words that are spread evenly within the bounds. Its pivots are interpolated,
// which needs no sample, and aims for parts that nearly fill a network. A pivot that misses its aim
// hands both sides to `quicksort`.
template <class Word>
void interpolation_sort(const Word* from, std::size_t count, Word* to, Word* temp,
                        Bounds<Word> bounds, Lookahead& lookahead) {
  // Far enough below a full network that a part's count seldom passes it by chance.
  constexpr std::size_t kAim = kNetworkWords<Word> * 29 / 32;
  const auto within = [&](std::size_t size, Bounds<Word> range) {
    return Pivots<Word>{range, Pivots<Word>::for_count(size).sampled_splits_left};
  };
  while (count > kNetworkWords<Word> && bounds.greatest - bounds.least >= count / kAim) {
    const std::size_t aim = (count + kAim - 1) / kAim / 2 * kAim;
    const auto span = static_cast<double>(bounds.greatest - bounds.least);
    const double share = static_cast<double>(aim) / static_cast<double>(count);
    const Word pivot = bounds.least + static_cast<Word>(span * share);
    const std::size_t lesser = split(from, count, pivot, to, temp);
    const Bounds<Word> above{pivot + 1, bounds.greatest};
    const bool has_hit = std::max(lesser, aim) - std::min(lesser, aim) < count / 8;
    if (has_hit) {
      interpolation_sort(temp, count - lesser, to + lesser, temp, above, lookahead);
    } else {
      quicksort(temp, count - lesser, to + lesser, temp, within(count - lesser, above), &lookahead);
    }
    from = to;
    count = lesser;
    bounds.greatest = pivot;
    if (!has_hit) break;
  }
  quicksort(from, count, to, temp, within(count, bounds), &lookahead);
}

// One MSD radix pass into bins, then a sort of each group of adjacent bins that fills a sorting
// network. Returns false, having written only `temp`, if the words look too skewed.
template <class Word>
bool sort_by_bins(const Word* from, std::size_t count, Word* to, Word* temp, Lookahead* lookahead) {
  constexpr std::size_t kMaxBins = 2048;
  const std::size_t bins = std::min(kMaxBins, std::bit_floor(8 * count / kNetworkWords<Word>));
  // `to` may be the caller's array, which another thread could write between the passes.
  Word* const binned = from == to ? to : temp;
  if (from == to) from = static_cast<const Word*>(std::memcpy(temp, from, count * sizeof(Word)));
  const Bounds<Word> range = find_bounds(from, count);
  const auto width = static_cast<int>(std::bit_width(range.greatest - range.least));
  const int shift = std::max(0, width - std::countr_zero(bins));
  const auto bin_of = [=](Word word) { return (word - range.least) >> shift; };

  // A small sample detects skew before the histogram is paid for.
  const std::size_t stride = count / 17;
  std::size_t repeats = 0;
  for (std::size_t i = 1; i <= 16; ++i) {
    repeats += bin_of(from[i * stride]) == bin_of(from[(i - 1) * stride]) ? 1 : 0;
  }
  if (repeats > 2) return false;

  u32 offsets[kMaxBins];
  std::fill_n(offsets, bins, 0);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) ++offsets[bin_of(from[i])];
  std::exclusive_scan(offsets, offsets + bins, offsets, u32{0});
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    const Word word = from[i];
    binned[offsets[bin_of(word)]++] = word;
  }

  for (std::size_t bin = 0, first = 0; bin < bins; ++bin) {
    if (bin + 1 < bins && offsets[bin + 1] - first <= kNetworkWords<Word>) continue;
    const std::size_t size = offsets[bin] - first;
    quicksort(binned + first, size, to + first, temp + first, Pivots<Word>::for_count(size),
              lookahead);
    first += size;
  }
  return true;
}

// The radix pass costs as much as seven splits of 16 lanes, or four of 8, so it pays only on narrow
// vectors.
template <class Word>
bool try_bins(const Word* from, std::size_t count, Word* to, Word* temp, Lookahead* lookahead) {
  if constexpr (kLanes<Word> <= 8) {
    return count >= 16 * kNetworkWords<Word> && sort_by_bins(from, count, to, temp, lookahead);
  }
  return false;
}

// `from` is `to` or a third array.
template <class Word>
void sort_words(const Word* from, std::size_t count, Word* to, Word* temp) {
  if (try_bins(from, count, to, temp, nullptr)) return;
  quicksort(from, count, to, temp, Pivots<Word>::for_count(count));
}

template <class Word>
void sort_bucket(const Word* from, std::size_t count, Bounds<Word> bounds, Word* to, Word* temp,
                 Lookahead& lookahead) {
  if (try_bins(from, count, to, temp, &lookahead)) return;
  interpolation_sort(from, count, to, temp, bounds, lookahead);
}

}  // namespace lockstep::sorting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
