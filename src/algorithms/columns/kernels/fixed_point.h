// Exact sums. A sum is a two's complement integer of many 32-bit digits, the lowest first, times a
// power of two. Values are shifted into it, and it is rounded once at the end.
#ifndef LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_FIXED_POINT_H
#define LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_FIXED_POINT_H

#include "algorithms/columns/kernels/words.h"

DIALECT_BEGIN

// What a sum met besides numbers. Both bits, which is also what inf - inf sets, mean NaN.
const u32 kMetPlusInfinity = 1u;
const u32 kMetMinusInfinity = 2u;
const u32 kMetNan = 3u;

// magnitude * 2^(position + lowest_exponent_of(type)), unless it is special.
struct Number {
  u64 magnitude;
  u32 position;
  u32 negative;  // 0 or 1.
  u32 special;
};

// The exponent field of infinities and NaNs.
FUNCTION u32 special_field_of(u32 type) { return u32(infinity_of(type) >> fraction_bits_of(type)); }

FUNCTION i32 lowest_exponent_of(u32 type) {
  return is_float(type) ? 1 - i32(special_field_of(type) / 2u + fraction_bits_of(type)) : 0;
}

FUNCTION Number number_of(u64 word, u32 type) {
  Number number;
  number.position = 0u;
  number.special = 0u;
  if (!is_float(type)) {
    number.negative = is_signed_integer(type) ? u32(word >> 63u) : 0u;
    number.magnitude = (word ^ (u64(0u) - u64(number.negative))) + u64(number.negative);
    return number;
  }
  const u64 absolute = word & (sign_bit_of(type) - u64(1u));
  number.negative = word != absolute ? 1u : 0u;
  number.position = max(u32(absolute >> fraction_bits_of(type)), 1u) - 1u;
  number.magnitude = absolute - (u64(number.position) << fraction_bits_of(type));
  if (absolute >= infinity_of(type)) {
    number.special = absolute > infinity_of(type) ? kMetNan : kMetPlusInfinity + number.negative;
  }
  return number;
}

FUNCTION u32 special_of_product(Number a, Number b) {
  if ((a.special | b.special) == 0u) return 0u;
  const bool has_zero = a.magnitude == u64(0u) || b.magnitude == u64(0u);
  if (has_zero || a.special == kMetNan || b.special == kMetNan) return kMetNan;
  return kMetPlusInfinity + (a.negative ^ b.negative);
}

// A sum in memory, to be read as a sign and a magnitude.
struct LongSum {
  U32Ptr digits;
  u32 count;
  u32 lowest_set;  // The first digit that is not zero, or `count`.
  u32 negative;
};

FUNCTION LongSum long_sum_at(U32Ptr table, u32 slot, u32 count) {
  LongSum sum;
  sum.digits = U32Ptr(table.address + u64(slot) * u64(count * 4u));
  sum.count = count;
  sum.lowest_set = count;
  for (u32 i = count; i > 0u; --i) {
    sum.lowest_set = load(sum.digits, i - 1u) != 0u ? i - 1u : sum.lowest_set;
  }
  sum.negative = load(sum.digits, count - 1u) >> 31u;
  return sum;
}

// Zero outside the sum.
FUNCTION u32 magnitude_digit(LongSum sum, i32 i) {
  const u32 digit = load(sum.digits, min(u32(i), sum.count - 1u));
  if (u32(i) >= sum.count) return 0u;
  return sum.negative == 0u ? digit : ~digit + (u32(i) <= sum.lowest_set ? 1u : 0u);
}

// Rounds bits * 2^exponent to nearest even, where the top bit is set and `is_inexact` stands for
// more bits below. An integer type must hold the result.
FUNCTION u64 round_magnitude(u64 bits, i32 exponent, bool is_inexact, u32 type) {
  const i32 lowest = lowest_exponent_of(type);
  const i32 unit = is_float(type) ? max(exponent + 63 - i32(fraction_bits_of(type)), lowest) : 0;
  const u32 dropped = u32(unit - exponent);
  if (dropped > 64u) return u64(0u);
  u64 kept = bits >> 1u >> (dropped - 1u);
  const u64 rest = bits << (64u - dropped);
  const bool breaks_tie = is_inexact || (kept & u64(1u)) != u64(0u);
  if (rest > kTopBit || (rest == kTopBit && breaks_tie)) kept += u64(1u);
  if (!is_float(type)) return kept;
  // The leading bit of `kept`, and any carry, add to the exponent field.
  const u32 position = min(u32(unit - lowest), special_field_of(type));
  return min((u64(position) << fraction_bits_of(type)) + kept, infinity_of(type));
}

// sum * 2^exponent / (divisor * second_divisor), rounded once, as a word of this type. It is long
// division from the top, which stops when the quotient has more than 64 bits.
FUNCTION u64 round_quotient(LongSum sum, i32 exponent, u32 divisor, u32 second_divisor, u32 type) {
  if (sum.lowest_set == sum.count) return u64(0u);
  u64 high = u64(0u);
  u64 low = u64(0u);
  u64 remainder = u64(0u);
  u64 second_remainder = u64(0u);
  i32 at = i32(sum.count);
  while (high >> 32u == u64(0u)) {
    --at;
    high = high << 32u | low;
    low = u64(magnitude_digit(sum, at));
    if (divisor != 1u) {
      remainder = remainder << 32u | low;
      low = remainder / u64(divisor);
      remainder -= low * u64(divisor);
    }
    if (second_divisor != 1u) {
      second_remainder = second_remainder << 32u | low;
      low = second_remainder / u64(second_divisor);
      second_remainder -= low * u64(second_divisor);
    }
  }
  const u32 shift = 31u - highest_bit(u32(high >> 32u));
  const bool is_inexact = u32(low << shift) != 0u || (remainder | second_remainder) != u64(0u) ||
                          i32(sum.lowest_set) < at;
  const u64 magnitude = round_magnitude(high << shift | low << shift >> 32u,
                                        exponent + 32 * (at + 1) - i32(shift), is_inexact, type);
  if (sum.negative == 0u) return magnitude;
  return is_float(type) ? magnitude | sign_bit_of(type) : u64(0u) - magnitude;
}

// Turns a sum of squares into count * squares - sum^2, in place. That is never negative.
FUNCTION void center_squares(LongSum squares, LongSum sum, u32 count) {
  u64 carry = u64(0u);
  for (u32 i = 0u; i < squares.count; ++i) {
    carry += u64(load(squares.digits, i)) * u64(count);
    store(squares.digits, i, u32(carry));
    carry >>= 32u;
  }
  for (u32 i = sum.lowest_set; i < sum.count; ++i) {
    const u64 factor = u64(magnitude_digit(sum, i32(i)));
    u64 borrow = u64(0u);
    for (u32 j = i; j < squares.count && factor != u64(0u); ++j) {
      borrow += factor * u64(magnitude_digit(sum, i32(j - i)));
      const u32 digit = load(squares.digits, j);
      store(squares.digits, j, digit - u32(borrow));
      borrow = (borrow >> 32u) + u64(digit < u32(borrow) ? 1u : 0u);
    }
  }
}

DIALECT_END

#endif
