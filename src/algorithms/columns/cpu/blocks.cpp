#include "algorithms/columns/cpu/blocks.h"

#include <algorithm>

#include "runtime/cpu/fixed_size_vectors.h"
#include "runtime/cpu/prefetch.h"
#include "runtime/cpu/simd_dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/columns/cpu/blocks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::columns::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Signed, since AVX2 compares no other 64-bit lanes. A key has its top bit flipped here.
using Tag = hn::CappedTag<i64, 8>;
using UnsignedTag = hn::RebindToUnsigned<Tag>;
using Vector = hn::Vec<Tag>;
constexpr std::size_t kLanes = hn::MaxLanes(Tag());

HWY_INLINE Vector splat(u64 word) { return hn::Set(Tag(), static_cast<i64>(word)); }
HWY_INLINE Vector load(const u64* words) {
  return hn::BitCast(Tag(), hn::LoadU(UnsignedTag(), words));
}
HWY_INLINE void store(Vector words, u64* to) {
  hn::StoreU(hn::BitCast(UnsignedTag(), words), UnsignedTag(), to);
}
HWY_INLINE Vector ones_where(hn::Mask<Tag> mask) { return hn::VecFromMask(Tag(), mask); }
HWY_INLINE Vector negated_where(Vector ones, Vector words) {
  return hn::Sub(hn::Xor(words, ones), ones);
}
HWY_INLINE Vector shifted_left(Vector words, Vector by) {
  return hn::BitCast(Tag(),
                     hn::Shl(hn::BitCast(UnsignedTag(), words), hn::BitCast(UnsignedTag(), by)));
}
HWY_INLINE Vector shifted_right(Vector words, Vector by) {
  return hn::BitCast(Tag(),
                     hn::Shr(hn::BitCast(UnsignedTag(), words), hn::BitCast(UnsignedTag(), by)));
}
// These wrap, where signed lanes might not.
HWY_INLINE Vector plus(Vector a, Vector b) {
  return hn::BitCast(Tag(), hn::Add(hn::BitCast(UnsignedTag(), a), hn::BitCast(UnsignedTag(), b)));
}
HWY_INLINE Vector minus(Vector a, Vector b) {
  return hn::BitCast(Tag(), hn::Sub(hn::BitCast(UnsignedTag(), a), hn::BitCast(UnsignedTag(), b)));
}

// A block is usually read in place, and the next ones after it.
HWY_INLINE Vector load_streaming(const u64* words, std::size_t i) {
  if (i * sizeof(u64) % runtime::kPrefetchStep == 0) runtime::prefetch_next_window(words + i);
  return load(words + i);
}

template <class Combine>
HWY_INLINE i64 across_lanes(Vector words, Combine combine) {
  i64 lanes[kLanes];
  hn::StoreU(words, Tag(), lanes);
  for (std::size_t i = 1; i < kLanes; ++i) lanes[0] = combine(lanes[0], lanes[i]);
  return lanes[0];
}

inline i64 lesser(i64 a, i64 b) { return std::min(a, b); }
inline i64 greater(i64 a, i64 b) { return std::max(a, b); }
inline i64 wrapping_sum(i64 a, i64 b) {
  return static_cast<i64>(static_cast<u64>(a) + static_cast<u64>(b));
}

struct Format {
  HWY_INLINE explicit Format(u32 type)
      : flip(splat(kernels::is_signed_integer(type) ? 0 : kernels::kTopBit)),
        absolute_bits(splat(kernels::sign_bit_of(type) - 1)),
        infinity(splat(kernels::is_float(type) ? kernels::infinity_of(type) : 0)),
        nan(splat(kernels::is_float(type) ? kernels::quiet_nan_of(type) : 0)),
        fraction_bits(splat(kernels::fraction_bits_of(type))),
        is_float(kernels::is_float(type)) {}

  HWY_INLINE Vector keys(Vector words) const {
    if (!is_float) return hn::Xor(words, flip);
    const Vector absolute = hn::And(words, absolute_bits);
    return hn::IfThenElse(hn::Gt(absolute, infinity), nan,
                          negated_where(hn::Not(ones_where(hn::Eq(words, absolute))), absolute));
  }

  Vector flip;
  Vector absolute_bits;
  Vector infinity;
  Vector nan;
  Vector fraction_bits;
  bool is_float;
};

KeyRange range_of_keys(Words block) {
  const Format format(block.type);
  // Two of each, to hide the latency of a comparison and a blend.
  Vector lowest = format.keys(load(block.words));
  Vector highest = lowest, other_lowest = lowest, other_highest = lowest;
  for (std::size_t i = 0; i < block.count; i += 2 * kLanes) {
    const Vector keys = format.keys(load_streaming(block.words, i));
    const Vector others =
        format.keys(load(block.words + std::min(i + kLanes, block.count - kLanes)));
    lowest = hn::Min(lowest, keys);
    highest = hn::Max(highest, keys);
    other_lowest = hn::Min(other_lowest, others);
    other_highest = hn::Max(other_highest, others);
  }
  return {
      static_cast<u64>(across_lanes(hn::Min(lowest, other_lowest), lesser)) ^ kernels::kTopBit,
      static_cast<u64>(across_lanes(hn::Max(highest, other_highest), greater)) ^ kernels::kTopBit};
}

void digits_of_words(Words block, const kernels::TermRule& rule, u64* digits) {
  const Format format(block.type);
  const Vector top_bit = splat(kernels::kTopBit);
  const Vector lowest = splat(rule.lowest ^ kernels::kTopBit);
  const Vector mask = splat(rule.mask);
  const Vector flipped_span = splat(rule.span ^ kernels::kTopBit);
  const Vector null_digit = splat(rule.null_digit);
  // span - digit is ~digit + span + 1.
  const Vector reversal = splat(rule.descending != 0 ? ~u64{0} : 0);
  const Vector reversed_start = splat(rule.descending != 0 ? rule.span + 1 : 0);
  for (std::size_t i = 0; i < block.count; i += kLanes) {
    const Vector digit = hn::And(minus(format.keys(load_streaming(block.words, i)), lowest), mask);
    store(hn::IfThenElse(hn::Gt(hn::Xor(digit, top_bit), flipped_span), null_digit,
                         plus(hn::Xor(digit, reversal), reversed_start)),
          digits + i);
  }
}

PositionRange range_of_positions(Words floats) {
  const Format format(floats.type);
  // Exponent fields are small, so lanes of 16 bits, which every target compares, will do.
  const auto greater_field = [](Vector a, Vector b) HWY_ATTR {
#if HWY_TARGET == HWY_SCALAR
    return hn::Max(a, b);
#else
    const hn::Repartition<std::int16_t, Tag> fields;
    return hn::BitCast(Tag(), hn::Max(hn::BitCast(fields, a), hn::BitCast(fields, b)));
#endif
  };
  constexpr u32 kFlip = 0xFFF;
  Vector highest = splat(0);
  Vector highest_flipped = splat(0);
  for (std::size_t i = 0; i < floats.count; i += kLanes) {
    const Vector absolute = hn::And(load_streaming(floats.words, i), format.absolute_bits);
    const Vector field = shifted_right(absolute, format.fraction_bits);
    const Vector counts = hn::AndNot(ones_where(hn::Eq(absolute, splat(0))),
                                     ones_where(hn::Lt(absolute, format.infinity)));
    highest = greater_field(highest, hn::And(counts, field));
    highest_flipped = greater_field(highest_flipped, hn::And(counts, hn::Xor(field, splat(kFlip))));
  }
  const auto flipped = static_cast<u32>(across_lanes(highest_flipped, greater));
  if (flipped == 0) return {};
  return {std::max(flipped ^ kFlip, 1u) - 1,
          std::max(static_cast<u32>(across_lanes(highest, greater)), 1u) - 1};
}

bool to_fixed_point(Words block, u32 lowest_position, u64* low, u64* high) {
  const Format format(block.type);
  const Vector zero = splat(0);
  if (!format.is_float) {
    const Vector extends = splat(kernels::is_signed_integer(block.type) ? ~u64{0} : 0);
    for (std::size_t i = 0; i < block.count; i += kLanes) {
      const Vector words = load_streaming(block.words, i);
      store(words, low + i);
      store(hn::And(extends, ones_where(hn::Lt(words, zero))), high + i);
    }
    return false;
  }

  const Vector lowest = splat(lowest_position);
  const Vector most_shift = splat(kMostFixedPointShift);
  Vector all_finite = splat(~u64{0});
  for (std::size_t i = 0; i < block.count; i += kLanes) {
    const Vector words = load_streaming(block.words, i);
    const Vector absolute = hn::And(words, format.absolute_bits);
    const Vector is_finite = ones_where(hn::Lt(absolute, format.infinity));
    const Vector field = shifted_right(absolute, format.fraction_bits);
    const Vector position = plus(field, ones_where(hn::Gt(field, zero)));
    const Vector magnitude =
        hn::And(is_finite, minus(absolute, shifted_left(position, format.fraction_bits)));
    const Vector value = negated_where(hn::Not(ones_where(hn::Eq(words, absolute))), magnitude);
    const Vector sign = ones_where(hn::Lt(value, zero));
    const Vector shift = hn::And(minus(position, lowest), most_shift);
    store(shifted_left(value, shift), low + i);
    // An arithmetic shift by 64 - shift, which AVX2 lacks.
    const Vector halved = shifted_right(hn::Xor(value, sign), splat(1));
    store(hn::Xor(shifted_right(halved, hn::Xor(shift, most_shift)), sign), high + i);
    all_finite = hn::And(all_finite, is_finite);
  }
  return across_lanes(all_finite, greater) == 0;
}

WideWord sum_of_fixed_point(const u64* low, const u64* high, std::size_t count) {
  Vector lows = splat(0);
  Vector middles = splat(0);
  Vector highs = splat(0);
  for (std::size_t i = 0; i < count; i += kLanes) {
    lows = plus(lows, load(low + i));
    middles = plus(middles, shifted_right(load(low + i), splat(32)));
    highs = plus(highs, load(high + i));
  }
  const auto wrapped = static_cast<u64>(across_lanes(lows, wrapping_sum));
  const auto middle = static_cast<u64>(across_lanes(middles, wrapping_sum));
  // The low halves' sum did not wrap, so it is what the wrapped sum has beside the upper halves'.
  const u64 carry = (middle + ((wrapped - (middle << 32)) >> 32)) >> 32;
  return {wrapped, static_cast<u64>(across_lanes(highs, wrapping_sum)) + carry};
}

}  // namespace lockstep::columns::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::columns {

SIMD_EXPORT(range_of_keys);
SIMD_EXPORT(digits_of_words);
SIMD_EXPORT(range_of_positions);
SIMD_EXPORT(to_fixed_point);
SIMD_EXPORT(sum_of_fixed_point);

KeyRange range_of_keys(Words block) { return SIMD_DISPATCH(range_of_keys)(block); }
void digits_of_words(Words block, const kernels::TermRule& rule, u64* digits) {
  SIMD_DISPATCH(digits_of_words)(block, rule, digits);
}
PositionRange range_of_positions(Words floats) { return SIMD_DISPATCH(range_of_positions)(floats); }
bool to_fixed_point(Words block, u32 lowest_position, u64* low, u64* high) {
  return SIMD_DISPATCH(to_fixed_point)(block, lowest_position, low, high);
}
WideWord sum_of_fixed_point(const u64* low, const u64* high, std::size_t count) {
  return SIMD_DISPATCH(sum_of_fixed_point)(low, high, count);
}

}  // namespace lockstep::columns
#endif
