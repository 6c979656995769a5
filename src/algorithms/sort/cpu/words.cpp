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
  if (rule.cdf == nullptr) {
    for (std::size_t i = 0; i < count; i += kLanes<u32>) {
      hn::StoreU(load_scaled<u32>(ranks + i, rule.range, rule.shift_down), kTag, buckets + i);
    }
    return;
  }

  static_assert(Rule::kWithinCellBits == 16 && Rule::kQuantileBits == 16);
  HWY_ALIGN u32 segments[kBlockKeys];
  for (std::size_t i = 0; i < count; i += kLanes<u32>) {
    const Vector<u32> scaled = load_scaled<u32>(ranks + i, rule.range, rule.shift_down);
    hn::StoreU(hn::Or(hn::ShiftLeftSame(scaled, rule.shift_up), hn::Set(kTag, rule.offset)), kTag,
               buckets + i);
  }
  // Gather instructions are microcoded on AMD, and on Intel with the Downfall fix. The empty
  // statement keeps the compiler from using them.
  for (std::size_t first = 0; first < count; first += kLanes<u32>) {
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < kLanes<u32>; ++lane) {
      u32 segment = rule.cdf[buckets[first + lane] >> 16];
      asm("" : "+r"(segment));
      segments[first + lane] = segment;
    }
  }
  const Vector<u32> low_half = hn::Set(kTag, 0xFFFFu);
  for (std::size_t i = 0; i < count; i += kLanes<u32>) {
    const Vector<u32> segment = hn::Load(kTag, segments + i);
    const Vector<u32> interpolated =
        hn::Mul(hn::And(hn::LoadU(kTag, buckets + i), low_half), hn::And(segment, low_half));
    const Vector<u32> quantiles =
        hn::Add(hn::ShiftRight<16>(segment), hn::ShiftRight<16>(interpolated));
    hn::StoreU(hn::ShiftRightSame(quantiles, rule.quantile_shift), kTag, buckets + i);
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
    .sort_bucket = sort_bucket<Word>,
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
