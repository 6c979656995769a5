#include "algorithms/scan/cpu/scan_blocks.h"

#include <algorithm>
#include <cstring>

#include "runtime/cpu/fixed_size_vectors.h"
#include "runtime/cpu/prefetch.h"
#include "runtime/cpu/simd_dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/scan/cpu/scan_blocks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "runtime/cpu/compress-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::scanning::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;
using kernels::ScanRule;

// For a loop that reads the vector at each `i` in turn.
template <class T>
HWY_INLINE Vector<T> load_streaming(std::span<const T> items, std::size_t i) {
  if (i * sizeof(T) % runtime::kPrefetchStep == 0 &&
      items.size_bytes() > runtime::kPrefetchWindow) {
    runtime::prefetch_next_window(&items[i]);
  }
  return hn::LoadU(Tag<T>(), &items[i]);
}

template <bool kMax, class Value>
HWY_INLINE Value combine(Value a, Value b) {
  if constexpr (std::is_integral_v<Value>) {
    return kMax ? std::max(a, b) : a + b;
  } else if constexpr (kMax) {
    return hn::Max(a, b);
  } else {
    return hn::Add(a, b);
  }
}

// Moves every lane `distance` places up, and fills the lowest with zero.
template <class D>
HWY_INLINE hn::Vec<D> shift_lanes_up(D d, hn::Vec<D> v, std::size_t distance) {
  using T = hn::TFromD<D>;
  const auto sources = hn::And(hn::Sub(hn::Iota(d, 0), hn::Set(d, static_cast<T>(distance))),
                               hn::Set(d, static_cast<T>(hn::Lanes(d) - 1)));
  return hn::IfThenZeroElse(hn::FirstN(d, distance),
                            hn::TableLookupLanes(v, hn::IndicesFromVec(d, sources)));
}

template <bool kMax, class T>
T reduce_with(std::span<const T> items, T flip, T running) {
  const Tag<T> d;
  auto totals = hn::Zero(d);
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= items.size(); i += hn::Lanes(d)) {
    totals = combine<kMax>(totals, hn::Xor(load_streaming(items, i), hn::Set(d, flip)));
  }
  // Not SumOfLanes: with GCC and AVX-512 it adds as signed, so wrapping around is undefined.
  T lane_totals[kLanes<T>] = {};
  hn::StoreU(totals, d, lane_totals);
  for (const T total : lane_totals) running = combine<kMax>(running, total);
  for (; i < items.size(); ++i) running = combine<kMax, T>(running, items[i] ^ flip);
  return running;
}

template <bool kMax, class T>
T scan_with(std::span<const T> items, T flip, bool inclusive, T running, T* results) {
  const Tag<T> d;
  const std::size_t lanes = hn::Lanes(d);
  const auto last_lane = hn::IndicesFromVec(d, hn::Set(d, static_cast<T>(lanes - 1)));
  auto carry = hn::Set(d, running);
  std::size_t i = 0;
  for (; i + lanes <= items.size(); i += lanes) {
    auto through = hn::Xor(hn::LoadU(d, &items[i]), hn::Set(d, flip));
    if (lanes > 1) through = combine<kMax>(through, shift_lanes_up(d, through, 1));
    if (lanes > 2) through = combine<kMax>(through, shift_lanes_up(d, through, 2));
    if (lanes > 4) through = combine<kMax>(through, shift_lanes_up(d, through, 4));
    if (lanes > 8) through = combine<kMax>(through, shift_lanes_up(d, through, 8));
    const auto local = inclusive ? through : shift_lanes_up(d, through, 1);
    hn::StoreU(hn::Xor(combine<kMax>(carry, local), hn::Set(d, flip)), d, results + i);
    carry = combine<kMax>(carry, hn::TableLookupLanes(through, last_lane));
  }
  running = hn::GetLane(carry);
  for (; i < items.size(); ++i) {
    const T through = combine<kMax, T>(running, items[i] ^ flip);
    results[i] = (inclusive ? through : running) ^ flip;
    running = through;
  }
  return running;
}

template <class T>
T reduce_any(std::span<const T> items, ScanRule rule, T running) {
  const auto flip = static_cast<T>(rule.flip);
  return rule.takes_max != 0 ? reduce_with<true>(items, flip, running)
                             : reduce_with<false>(items, flip, running);
}

template <class T>
T scan_any(std::span<const T> items, ScanRule rule, T running, T* results) {
  const auto flip = static_cast<T>(rule.flip);
  return rule.takes_max != 0 ? scan_with<true>(items, flip, rule.inclusive != 0, running, results)
                             : scan_with<false>(items, flip, rule.inclusive != 0, running, results);
}

template <class T>
void select_any(std::span<const T> items, const u8* flags, std::span<T> selected) {
  const Tag<T> d;
  const hn::Rebind<u32, Tag<T>> words;
  const hn::Rebind<u8, Tag<T>> bytes;
  std::size_t i = 0;
  std::size_t written = 0;
  // Whole vectors are stored, so this stops short of the next block's output. Another thread may
  // have cleared flags since they were counted, so the items can run out first.
  for (; written + hn::Lanes(d) <= selected.size() && i + hn::Lanes(d) <= items.size();
       i += hn::Lanes(d)) {
    const auto flag_words = hn::PromoteTo(words, hn::LoadU(bytes, flags + i));
    auto wide_flags = hn::Zero(d);
    if constexpr (sizeof(T) == 8) {
      wide_flags = hn::PromoteTo(d, flag_words);
    } else {
      wide_flags = flag_words;
    }
    const LaneSet flagged = lanes_of<T>(hn::Ne(wide_flags, hn::Zero(d)));
    hn::StoreU(compress<T>(load_streaming(items, i), flagged), d, &selected[written]);
    written += hwy::PopCount(flagged);
  }
  // The caller's elements may be of any type, so they are moved as bytes.
  for (; written < selected.size() && i < items.size(); ++i) {
    if (flags[i] != 0) std::memcpy(&selected[written++], &items[i], sizeof(T));
  }
  // Callers select indices too, so a gap gets one of the items rather than stale memory.
  for (; written < selected.size(); ++written) {
    std::memcpy(&selected[written], items.data(), sizeof(T));
  }
}

std::size_t count_set(std::span<const u8> flags) {
  const hn::ScalableTag<u8> d;
  std::size_t count = 0;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= flags.size(); i += hn::Lanes(d)) {
    count += hn::CountTrue(d, hn::Ne(hn::LoadU(d, &flags[i]), hn::Zero(d)));
  }
  for (; i < flags.size(); ++i) count += flags[i] != 0 ? 1 : 0;
  return count;
}

// Highway exports plain functions only.
u32 reduce_32(std::span<const u32> items, ScanRule rule, u32 running) {
  return reduce_any(items, rule, running);
}
u64 reduce_64(std::span<const u64> items, ScanRule rule, u64 running) {
  return reduce_any(items, rule, running);
}
u32 scan_32(std::span<const u32> items, ScanRule rule, u32 running, u32* results) {
  return scan_any(items, rule, running, results);
}
u64 scan_64(std::span<const u64> items, ScanRule rule, u64 running, u64* results) {
  return scan_any(items, rule, running, results);
}
void select_32(std::span<const u32> items, const u8* flags, std::span<u32> selected) {
  select_any(items, flags, selected);
}
void select_64(std::span<const u64> items, const u8* flags, std::span<u64> selected) {
  select_any(items, flags, selected);
}

}  // namespace lockstep::scanning::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::scanning {

using kernels::ScanRule;

SIMD_EXPORT(reduce_32);
SIMD_EXPORT(reduce_64);
SIMD_EXPORT(scan_32);
SIMD_EXPORT(scan_64);
SIMD_EXPORT(select_32);
SIMD_EXPORT(select_64);
SIMD_EXPORT(count_set);

u32 reduce_block(std::span<const u32> items, ScanRule rule, u32 running) {
  return SIMD_DISPATCH(reduce_32)(items, rule, running);
}
u64 reduce_block(std::span<const u64> items, ScanRule rule, u64 running) {
  return SIMD_DISPATCH(reduce_64)(items, rule, running);
}
u32 scan_block(std::span<const u32> items, ScanRule rule, u32 running, u32* results) {
  return SIMD_DISPATCH(scan_32)(items, rule, running, results);
}
u64 scan_block(std::span<const u64> items, ScanRule rule, u64 running, u64* results) {
  return SIMD_DISPATCH(scan_64)(items, rule, running, results);
}
void select_block(std::span<const u32> items, const u8* flags, std::span<u32> selected) {
  SIMD_DISPATCH(select_32)(items, flags, selected);
}
void select_block(std::span<const u64> items, const u8* flags, std::span<u64> selected) {
  SIMD_DISPATCH(select_64)(items, flags, selected);
}
std::size_t count_flags(std::span<const u8> flags) { return SIMD_DISPATCH(count_set)(flags); }

}  // namespace lockstep::scanning
#endif
