// Vectorized conversion between keys and ranks, as kernels/key_order.h defines it, and scans over
// ranks.

#if defined(LOCKSTEP_SORT_CPU_RANKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_SORT_CPU_RANKS_INL_H
#undef LOCKSTEP_SORT_CPU_RANKS_INL_H
#else
#define LOCKSTEP_SORT_CPU_RANKS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <limits>

#include "algorithms/sort/cpu/words.h"
#include "runtime/cpu/compress-inl.h"
#include "runtime/cpu/prefetch.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::sorting::HWY_NAMESPACE {
using namespace simd::HWY_NAMESPACE;

template <class Word>
class VectorOrder {
 public:
  using V = Vector<Word>;

  HWY_INLINE explicit VectorOrder(KeyOrder order)
      : floats_tie_(order.kind == kernels::kFloatKeys),
        partial_(order.bit_count != kBits),
        begin_bit_(static_cast<int>(order.begin_bit)) {
    const Word sign = order.kind == kernels::kUnsignedKeys ? 0 : kSign;
    const Word nans = order.kind == kernels::kDistinctFloatKeys ? kNegativeNans : 0;
    negative_flip_ = hn::Set(kTag, order.kind >= kernels::kFloatKeys ? ~kSign : 0);
    flip_ = hn::Set(kTag, order.descending != 0 ? ~sign : sign);
    shift_ = hn::Set(kTag, order.descending != 0 ? nans : 0 - nans);
    mask_ = hn::Set(kTag, std::numeric_limits<Word>::max() >> (kBits - order.bit_count));
  }

  HWY_INLINE V ranks(V keys) const {
    if (floats_tie_) {
      const V magnitudes = hn::And(keys, hn::Set(kTag, ~kSign));
      keys = hn::IfThenZeroElse(hn::Eq(magnitudes, hn::Zero(kTag)), keys);
      keys =
          hn::IfThenElse(hn::Gt(magnitudes, hn::Set(kTag, kInfinity)), hn::Set(kTag, ~kSign), keys);
    }
    const V whole = hn::Add(hn::Xor(flip_negatives(keys), flip_), shift_);
    return partial_ ? hn::And(hn::ShiftRightSame(whole, begin_bit_), mask_) : whole;
  }

  // A conservative prefilter at half the cost of `ranks`: if the approximate rank is above
  // `approximate_limit(limit)`, the true rank is above `limit`. It does not canonicalize zeros and
  // NaNs; NaNs wrap around to the lowest values, and so always pass.
  HWY_INLINE V approximate_ranks(V keys) const {
    return hn::Add(hn::Xor(flip_negatives(keys), flip_),
                   floats_tie_ ? hn::Set(kTag, kNegativeNans) : shift_);
  }

  Word approximate_limit(Word limit) const {
    constexpr Word kHighest = std::numeric_limits<Word>::max();
    if (partial_) return kHighest;
    if (!floats_tie_) return limit;
    // One more, in case the limit is the rank that -0 shares with +0.
    return std::clamp<Word>(limit, kNegativeNans, kHighest - kNegativeNans - 1) + kNegativeNans + 1;
  }

  HWY_INLINE V keys(V ranks) const {
    return flip_negatives(hn::Xor(hn::Sub(ranks, shift_), flip_));
  }

 private:
  static constexpr Tag<Word> kTag{};
  static constexpr u32 kBits = 8 * sizeof(Word);
  static constexpr Word kSign = Word{1} << (kBits - 1);
  static constexpr auto kInfinity =
      static_cast<Word>(kBits == 32 ? kernels::kInfinity32 : kernels::kInfinity64);
  static constexpr auto kNegativeNans =
      static_cast<Word>(kBits == 32 ? kernels::kNegativeNans32 : kernels::kNegativeNans64);

  HWY_INLINE V flip_negatives(V words) const {
    const auto negative = hn::BroadcastSignBit(hn::BitCast(hn::RebindToSigned<Tag<Word>>(), words));
    return hn::Xor(words, hn::And(hn::BitCast(kTag, negative), negative_flip_));
  }

  V negative_flip_, flip_, shift_, mask_;
  bool floats_tie_;
  bool partial_;
  int begin_bit_;
};

// The last vector overlaps the one before. It is read first, in case `ranks` is `keys`.
template <class Word>
void to_ranks(const Word* keys, std::size_t count, KeyOrder order, Word* ranks) {
  constexpr Tag<Word> kTag;
  if (count < kLanes<Word>) {
    for (std::size_t i = 0; i < count; ++i) ranks[i] = rank_of(keys[i], order);
    return;
  }
  const VectorOrder<Word> vectors(order);
  const std::size_t last = count - kLanes<Word>;
  const Vector<Word> last_keys = hn::LoadU(kTag, keys + last);
  for (std::size_t i = 0; i < last; i += kLanes<Word>) {
    hn::StoreU(vectors.ranks(hn::LoadU(kTag, keys + i)), kTag, ranks + i);
  }
  hn::StoreU(vectors.ranks(last_keys), kTag, ranks + last);
}

template <class Word>
void to_keys(const Word* ranks, std::size_t count, KeyOrder order, Word* keys) {
  constexpr Tag<Word> kTag;
  if (count < kLanes<Word>) {
    for (std::size_t i = 0; i < count; ++i) keys[i] = key_of(ranks[i], order);
    return;
  }
  const VectorOrder<Word> vectors(order);
  const std::size_t last = count - kLanes<Word>;
  const Vector<Word> last_ranks = hn::LoadU(kTag, ranks + last);
  for (std::size_t i = 0; i < last; i += kLanes<Word>) {
    hn::StoreU(vectors.keys(hn::LoadU(kTag, ranks + i)), kTag, keys + i);
  }
  hn::StoreU(vectors.keys(last_ranks), kTag, keys + last);
}

template <class Word>
Trend find_trend(const Word* keys, std::size_t count, KeyOrder order) {
  constexpr Tag<Word> kTag;
  const VectorOrder<Word> vectors(order);
  LaneSet rises = 0;
  LaneSet falls = 0;
  LaneSet always_moves = kAllLanes<Word>;
  std::size_t i = 0;
  for (; i + kLanes<Word> < count; i += kLanes<Word>) {
    const Vector<Word> before = vectors.ranks(hn::LoadU(kTag, keys + i));
    const Vector<Word> after = vectors.ranks(hn::LoadU(kTag, keys + i + 1));
    const LaneSet rising = lanes_of<Word>(hn::Lt(before, after));
    const LaneSet falling = lanes_of<Word>(hn::Gt(before, after));
    rises |= rising;
    falls |= falling;
    always_moves &= rising | falling;
    if (rises != 0 && falls != 0) return kRise | kFall;
  }
  Trend trend = (rises != 0 ? kRise : 0) | (falls != 0 ? kFall : 0) |
                (always_moves != kAllLanes<Word> ? kTie : 0);
  for (; i + 1 < count; ++i) {
    const Word before = rank_of(keys[i], order);
    const Word after = rank_of(keys[i + 1], order);
    trend |= before < after ? kRise : before > after ? kFall : kTie;
  }
  return trend;
}

template <class Word>
std::size_t find_within(const Word* keys, std::size_t count, KeyOrder order, Word limit,
                        bool streaming, u32* positions) {
  constexpr Tag<Word> kTag;
  constexpr std::size_t kPrefetchWords = runtime::kPrefetchStep / sizeof(Word);
  constexpr std::size_t kStep = std::max(4 * kLanes<Word>, kPrefetchWords);
  const VectorOrder<Word> vectors(order);
  const Vector<Word> limits = hn::Set(kTag, limit);
  const Vector<Word> approximate_limits = hn::Set(kTag, vectors.approximate_limit(limit));
  std::size_t found = 0;
  std::size_t i = 0;
  for (; i + kStep <= count; i += kStep) {
    if (streaming) {
      auto beyond = hn::FirstN(kTag, kLanes<Word>);
#pragma GCC unroll 8
      for (std::size_t first = 0; first < kStep; first += kLanes<Word>) {
        if (first % kPrefetchWords == 0) runtime::prefetch_next_window(keys + i + first);
        const auto approximate_ranks = vectors.approximate_ranks(hn::LoadU(kTag, keys + i + first));
        beyond = hn::And(beyond, hn::Gt(approximate_ranks, approximate_limits));
      }
      if (hn::AllTrue(kTag, beyond)) continue;
    }
    u64 within = 0;
#pragma GCC unroll 4
    for (std::size_t first = 0; first < kStep; first += kLanes<Word>) {
      const auto beyond = hn::Gt(vectors.ranks(hn::LoadU(kTag, keys + i + first)), limits);
      within |= u64{lanes_of<Word>(beyond) ^ kAllLanes<Word>} << first;
    }
    for (; within != 0; within &= within - 1) {
      positions[found++] = static_cast<u32>(i + std::countr_zero(within));
    }
  }
  for (; i < count; ++i) {
    if (rank_of(keys[i], order) <= limit) positions[found++] = static_cast<u32>(i);
  }
  return found;
}

}  // namespace lockstep::sorting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
