// A stable permutation from an unstable sort. Each word is packed as `rank << position_bits |
// position`, so equal ranks stay in order. If a rank's low bits must be dropped to fit, each run of
// words that then tie is sorted again by the full ranks.

#if defined(LOCKSTEP_SORT_CPU_STABLE_ORDER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_SORT_CPU_STABLE_ORDER_INL_H
#undef LOCKSTEP_SORT_CPU_STABLE_ORDER_INL_H
#else
#define LOCKSTEP_SORT_CPU_STABLE_ORDER_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>

#include "algorithms/sort/cpu/sort_words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::sorting::HWY_NAMESPACE {

// Returns `(clamp(word, range) - range.least) >> shift_down` for as many words as a vector of `To`
// has lanes. Each result must fit in `To`.
template <class To, class From>
HWY_INLINE Vector<To> load_scaled(const From* from, Bounds<From> range, int shift_down) {
  constexpr Tag<To> kTo;
  using Source =
      std::conditional_t<(sizeof(From) < sizeof(To)), hn::Rebind<From, Tag<To>>, Tag<From>>;
  const auto scale = [&](std::size_t first) HWY_ATTR {
    const Source source;
    const auto least = hn::Set(source, range.least);
    const auto capped = hn::Min(hn::LoadU(source, from + first), hn::Set(source, range.greatest));
    return hn::ShiftRightSame(hn::Sub(hn::Max(capped, least), least), shift_down);
  };
  if constexpr (sizeof(From) == sizeof(To)) {
    return scale(0);
  } else if constexpr (sizeof(From) < sizeof(To)) {
    return hn::PromoteTo(kTo, scale(0));
  } else {
#if HWY_TARGET == HWY_SCALAR
    return hn::TruncateTo(kTo, scale(0));
#else
    return hn::ConcatEven(kTo, hn::BitCast(kTo, scale(kLanes<From>)), hn::BitCast(kTo, scale(0)));
#endif
  }
}

template <class Rank, class Word>
class PackedSort {
 public:
  PackedSort(const Rank* ranks, std::size_t count, Word* temp)
      : ranks_(ranks),
        count_(count),
        temp_(temp),
        position_bits_(static_cast<int>(std::bit_width(count - 1))),
        position_mask_((Word{1} << position_bits_) - 1) {}

  // Leaves 32-bit positions at the start of `words`.
  void run(Bounds<Rank> range, Word* words) const {
    constexpr Tag<Word> kTag;
    const int dropped = bits_to_drop(range);
    std::size_t i = 0;
    for (Vector<Word> positions = hn::Iota(kTag, 0); i + kLanes<Word> <= count_;
         i += kLanes<Word>) {
      const Vector<Word> leading = load_scaled<Word>(ranks_ + i, range, dropped);
      hn::StoreU(hn::Or(hn::ShiftLeftSame(leading, position_bits_), positions), kTag, words + i);
      positions = hn::Add(positions, hn::Set(kTag, Word{kLanes<Word>}));
    }
    for (; i < count_; ++i) words[i] = pack(static_cast<Word>(i), range.least, dropped);
    sort_words(words, count_, words, temp_);
    if (dropped != 0) resolve_ties(words, count_);
    keep_positions(words);
  }

 private:
  static constexpr std::size_t kInsertionWords = 12;

  int bits_to_drop(Bounds<Rank> range) const {
    const auto rank_bits = static_cast<int>(std::bit_width(range.greatest - range.least));
    return std::max(0, rank_bits + position_bits_ - static_cast<int>(8 * sizeof(Word)));
  }
  Rank rank_at(Word word) const { return ranks_[word & position_mask_]; }
  Word pack(Word word, Rank least, int dropped) const {
    return static_cast<Word>((rank_at(word) - least) >> dropped) << position_bits_ |
           (word & position_mask_);
  }

  // Finds each run of sorted words whose truncated ranks are equal, and sorts it by the full ranks.
  void resolve_ties(Word* words, std::size_t count) const {
    constexpr Tag<Word> kTag;
    const Vector<Word> least_difference = hn::Set(kTag, position_mask_ + 1);
    std::size_t first = 0;
    while (first + 1 < count) {
      if (first + kLanes<Word> < count) {
        const auto differences =
            hn::Xor(hn::LoadU(kTag, words + first), hn::LoadU(kTag, words + first + 1));
        const LaneSet ties = lanes_of<Word>(hn::Lt(differences, least_difference));
        if (ties == 0) {
          first += kLanes<Word>;
          continue;
        }
        first += std::countr_zero(ties);
      }
      std::size_t end = first + 1;
      while (end < count && (words[end] ^ words[first]) <= position_mask_) ++end;
      sort_run(words + first, end - first);
      first = end;
    }
  }

  HWY_INLINE void sort_run(Word* words, std::size_t count) const {
    if (count == 2) {
      const Word change = rank_at(words[1]) < rank_at(words[0]) ? words[0] ^ words[1] : 0;
      words[0] ^= change;
      words[1] ^= change;
    } else if (count <= kInsertionWords) {
      for (std::size_t next = 1; next < count; ++next) {
        const Word word = words[next];
        std::size_t hole = next;
        for (; hole > 0 && rank_at(word) < rank_at(words[hole - 1]); --hole) {
          words[hole] = words[hole - 1];
        }
        words[hole] = word;
      }
    } else {
      sort_long_run(words, count);
    }
  }

  HWY_NOINLINE void sort_long_run(Word* words, std::size_t count) const {
    Bounds<Rank> range{rank_at(words[0]), rank_at(words[0])};
    for (std::size_t i = 1; i < count; ++i) {
      range.least = std::min(range.least, rank_at(words[i]));
      range.greatest = std::max(range.greatest, rank_at(words[i]));
    }
    if (range.least == range.greatest) return;
    const int dropped = bits_to_drop(range);
    for (std::size_t i = 0; i < count; ++i) words[i] = pack(words[i], range.least, dropped);
    sort_words(words, count, words, temp_);
    if (dropped != 0) resolve_ties(words, count);
  }

  void keep_positions(Word* words) const {
    auto* positions = reinterpret_cast<u32*>(words);
    const hn::Rebind<u32, Tag<Word>> narrow;
    const Vector<Word> mask = hn::Set(Tag<Word>(), position_mask_);
    // The last vector may read past `count_`, into `temp_`.
    for (std::size_t i = 0; i < count_; i += kLanes<Word>) {
      const Vector<Word> kept = hn::And(hn::LoadU(Tag<Word>(), words + i), mask);
      if constexpr (sizeof(Word) == 4) {
        hn::StoreU(kept, narrow, positions + i);
      } else {
        hn::StoreU(hn::TruncateTo(narrow, kept), narrow, positions + i);
      }
    }
  }

  const Rank* ranks_;
  std::size_t count_;
  Word* temp_;
  int position_bits_;
  Word position_mask_;
};

template <class Rank>
void stable_order(const Rank* ranks, std::size_t count, bool evenly_spread, u64* work) {
  // 32-bit words sort twice as fast as 64-bit ones, which pays until about a third of them tie.
  const std::size_t narrow_limit = evenly_spread ? 40'000 : 2048;
  const Bounds<Rank> range = find_bounds(ranks, count);
  const bool fits = std::bit_width(range.greatest - range.least) + std::bit_width(count - 1) <= 32;
  if (fits || count <= narrow_limit) {
    auto* words = reinterpret_cast<u32*>(work);
    PackedSort<Rank, u32>(ranks, count, words + count).run(range, words);
  } else {
    PackedSort<Rank, u64>(ranks, count, work + count).run(range, work);
  }
}

}  // namespace lockstep::sorting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
