// A vectorized quicksort and quickselect for unsigned words that fit in the cache.
//
// The partition step, `split`, compress-stores the lesser words to the output and the greater ones
// to a temporary array, both front to back, so no branch depends on the data. Either array may be
// its input.

#if defined(LOCKSTEP_SORT_CPU_QUICKSORT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_SORT_CPU_QUICKSORT_INL_H
#undef LOCKSTEP_SORT_CPU_QUICKSORT_INL_H
#else
#define LOCKSTEP_SORT_CPU_QUICKSORT_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <limits>

#include "algorithms/sort/cpu/network-inl.h"
#include "algorithms/sort/cpu/words.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::sorting::HWY_NAMESPACE {

// Needs count > 0.
template <class Word>
Bounds<Word> find_bounds(const Word* words, std::size_t count) {
  constexpr Tag<Word> kTag;
  if (count < kLanes<Word>) {
    const auto [least, greatest] = std::minmax_element(words, words + count);
    return {*least, *greatest};
  }
  Vector<Word> least = hn::LoadU(kTag, words + count - kLanes<Word>);
  Vector<Word> greatest = least;
  for (std::size_t i = 0; i + kLanes<Word> < count; i += kLanes<Word>) {
    const Vector<Word> next = hn::LoadU(kTag, words + i);
    least = hn::Min(least, next);
    greatest = hn::Max(greatest, next);
  }
  return {hn::GetLane(hn::MinOfLanes(kTag, least)), hn::GetLane(hn::MaxOfLanes(kTag, greatest))};
}

// Returns how many words are at most `pivot`. Needs two vectors or more.
template <class Word>
HWY_INLINE std::size_t split(const Word* from, std::size_t count, Word pivot, Word* lesser,
                             Word* greater) {
  constexpr Tag<Word> kTag;
  constexpr std::size_t kStep = kLanes<Word>;
  const Vector<Word> pivots = hn::Set(kTag, pivot);
  const Word* const greater_begin = greater;

  // The remainder of count / lanes goes first, so that no whole-vector store overwrites an unread
  // word or passes the end.
  const std::size_t remainder = count % kStep;
  const Vector<Word> head = hn::LoadU(kTag, from);
  Vector<Word> words = hn::LoadU(kTag, from + remainder);
  const LaneSet in_head = (LaneSet{1} << remainder) - 1;
  const LaneSet head_above = lanes_of<Word>(hn::Gt(head, pivots));
  lesser = append(head, in_head & ~head_above, lesser);
  greater = append(head, in_head & head_above, greater);

  for (std::size_t next = remainder + kStep;; next += kStep) {
    const LaneSet above = lanes_of<Word>(hn::Gt(words, pivots));
    lesser = append(words, above ^ kAllLanes<Word>, lesser);
    greater = append(words, above, greater);
    if (next == count) break;
    words = hn::LoadU(kTag, from + next);
  }
  return count - static_cast<std::size_t>(greater - greater_begin);
}

template <class Word>
HWY_INLINE Vector<Word> median_of_three(const Word* words, std::size_t stride) {
  const Vector<Word> first = hn::LoadU(Tag<Word>(), words);
  const Vector<Word> second = hn::LoadU(Tag<Word>(), words + stride);
  const Vector<Word> third = hn::LoadU(Tag<Word>(), words + 2 * stride);
  return hn::Max(hn::Min(first, second), hn::Min(hn::Max(first, second), third));
}

// Chooses pivots, and narrows the bounds of the words as splits reveal them.
template <class Word>
struct Pivots {
  Bounds<Word> bounds;
  // As in introsort, this bounds the depth. At zero, pivots bisect the bounds instead, which takes
  // at most one split for each bit.
  int sampled_splits_left;

  static Pivots for_count(std::size_t count) {
    return {{0, std::numeric_limits<Word>::max()}, 2 * static_cast<int>(std::bit_width(count))};
  }

  bool all_equal() const { return bounds.least == bounds.greatest; }
  Pivots up_to(Word pivot) const { return {{bounds.least, pivot}, sampled_splits_left - 1}; }
  Pivots above(Word pivot) const { return {{pivot + 1, bounds.greatest}, sampled_splits_left - 1}; }

  // Returns a pivot below the upper bound, so that both sides have valid bounds. It may instead
  // find that `all_equal()`, which the caller must check.
  HWY_INLINE Word choose(const Word* words, std::size_t count) {
    if (all_equal()) return bounds.least;
    if (sampled_splits_left <= 0) {
      bounds = find_bounds(words, count);
      return bounds.least + (bounds.greatest - bounds.least) / 2;
    }
    constexpr std::size_t kSamples = kLanes<Word>;
    HWY_ALIGN Word samples[kSamples];
    const std::size_t stride = (count - kSamples) / 4;
    hn::Store(median_of_three(words + stride, stride), Tag<Word>(), samples);
    Network<Word, 1>::sort(samples, kSamples, samples);
    if (kSamples > 2 && samples[0] == samples[kSamples - 1]) bounds = find_bounds(words, count);
    return std::min<Word>(samples[(kSamples - 1) / 2], bounds.greatest - 1);
  }
};

// `from` is `to`, `temp` or a third array; each holds `count` words.
template <class Word>
void quicksort(const Word* from, std::size_t count, Word* to, Word* temp, Pivots<Word> pivots,
               Lookahead* lookahead = nullptr) {
  while (count > kNetworkWords<Word>) {
    const Word pivot = pivots.choose(from, count);
    if (pivots.all_equal()) {
      if (from != to) std::fill_n(to, count, pivots.bounds.least);
      if (lookahead != nullptr) lookahead->advance(count * sizeof(Word));
      return;
    }
    const std::size_t lesser = split(from, count, pivot, to, temp);
    quicksort(temp, count - lesser, to + lesser, temp, pivots.above(pivot), lookahead);
    from = to;
    count = lesser;
    pivots = pivots.up_to(pivot);
  }
  if (lookahead != nullptr) lookahead->advance(count * sizeof(Word));
  network_sort(from, count, to);
}

// Quickselect. Each round first counts the lesser words, to learn which side holds `nth`, and then
// compacts that side in place.
template <class Word>
Cutoff<Word> select_word(Word* words, std::size_t count, std::size_t nth) {
  constexpr Tag<Word> kTag;
  auto pivots = Pivots<Word>::for_count(count);
  while (count > kNetworkWords<Word> / 2) {
    const Word pivot = pivots.choose(words, count);
    if (pivots.all_equal()) return {pivots.bounds.least, nth + 1};
    const Vector<Word> limit = hn::Set(kTag, pivot);
    const std::size_t whole = count - count % kLanes<Word>;
    std::size_t lesser = count;
    for (std::size_t i = 0; i < whole; i += kLanes<Word>) {
      lesser -= hn::CountTrue(kTag, hn::Gt(hn::LoadU(kTag, words + i), limit));
    }
    for (std::size_t i = whole; i < count; ++i) lesser -= words[i] > pivot ? 1 : 0;

    const bool keep_greater = nth >= lesser;
    const LaneSet flip = keep_greater ? 0 : kAllLanes<Word>;
    Word* kept = words;
    for (std::size_t i = 0; i < whole; i += kLanes<Word>) {
      const Vector<Word> next = hn::LoadU(kTag, words + i);
      kept = append(next, lanes_of<Word>(hn::Gt(next, limit)) ^ flip, kept);
    }
    for (std::size_t i = whole; i < count; ++i) {
      const Word word = words[i];
      *kept = word;
      kept += (word > pivot) == keep_greater ? 1 : 0;
    }
    count = keep_greater ? count - lesser : lesser;
    nth -= keep_greater ? lesser : 0;
    pivots = keep_greater ? pivots.above(pivot) : pivots.up_to(pivot);
  }
  network_sort(words, count, words);
  const Word* const first_tie = std::lower_bound(words, words + nth, words[nth]);
  return {words[nth], static_cast<std::size_t>(words + nth + 1 - first_tie)};
}

}  // namespace lockstep::sorting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
