#include "algorithms/sort/cpu/words.h"

#include "runtime/cpu/fixed_size_vectors.h"
#include "runtime/cpu/simd_dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/sort/cpu/words.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "algorithms/sort/cpu/ranks-inl.h"
#include "algorithms/sort/cpu/stable_order-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::sorting::HWY_NAMESPACE {

template <class Word>
void to_buckets(const Word* ranks, std::size_t count, const BucketRule<Word>& shared_rule,
                u32* buckets) {
  using Rule = BucketRule<Word>;
  constexpr Tag<u32> kTag;
  const Rule rule = shared_rule;
  const Vector<u32> low_half = hn::Set(kTag, 0xFFFFu);
  static_assert(Rule::kWithinCellBits == 16 && Rule::kQuantileBits == 16);
  for (std::size_t i = 0; i < count; i += kLanes<u32>) {
    Vector<u32> positions = load_scaled<u32>(ranks + i, rule.range, rule.shift_down);
    if (rule.cdf != nullptr) {
      positions = hn::Or(hn::ShiftLeftSame(positions, rule.shift_up), hn::Set(kTag, rule.offset));
      const auto cells = hn::BitCast(Tag<i32>(), hn::ShiftRight<16>(positions));
      const Vector<u32> segments = hn::GatherIndex(kTag, rule.cdf, cells);
      const Vector<u32> interpolated =
          hn::Mul(hn::And(positions, low_half), hn::And(segments, low_half));
      const Vector<u32> quantiles =
          hn::Add(hn::ShiftRight<16>(segments), hn::ShiftRight<16>(interpolated));
      positions = hn::ShiftRightSame(quantiles, rule.quantile_shift);
    }
    hn::StoreU(positions, kTag, buckets + i);
  }
}

void stream(const void* from, std::size_t bytes, void* to) {
  for (std::size_t i = 0; i < bytes / sizeof(u64); i += kLanes<u64>) {
    hn::Stream(hn::Load(Tag<u64>(), static_cast<const u64*>(from) + i), Tag<u64>(),
               static_cast<u64*>(to) + i);
  }
}

void finish_streams() { hwy::FlushStream(); }

template <class Word>
constexpr WordOps<Word> kWordOps = {
    .to_ranks = to_ranks<Word>,
    .to_keys = to_keys<Word>,
    .bounds = find_bounds<Word>,
    .trend = find_trend<Word>,
    .find_within = find_within<Word>,
    .to_buckets = to_buckets<Word>,
    .sort = sort_words<Word>,
    .select = select_word<Word>,
    .stable_order = stable_order<Word>,
    .stream = stream,
    .finish_streams = finish_streams,
};

const WordOps<u32>* word_ops_32() { return &kWordOps<u32>; }
const WordOps<u64>* word_ops_64() { return &kWordOps<u64>; }

}  // namespace lockstep::sorting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::sorting {

SIMD_EXPORT(word_ops_32);
SIMD_EXPORT(word_ops_64);

template <>
const WordOps<u32>& word_ops() {
  static const WordOps<u32>& ops = *SIMD_DISPATCH(word_ops_32)();
  return ops;
}

template <>
const WordOps<u64>& word_ops() {
  static const WordOps<u64>& ops = *SIMD_DISPATCH(word_ops_64)();
  return ops;
}

}  // namespace lockstep::sorting
#endif
