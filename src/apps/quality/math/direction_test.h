// ADM asks whether two vectors lie within one degree. For a strong edge the answer can move a score
// by 1e-3, and near the limit libvmaf's depends on how it rounds three dot products to floats. This
// gives that answer in integers, for the few coefficients that are so close.
#ifndef LOCKSTEP_APPS_QUALITY_MATH_DIRECTION_TEST_H
#define LOCKSTEP_APPS_QUALITY_MATH_DIRECTION_TEST_H

#include "kernel/dialect.h"

DIALECT_BEGIN

struct FloatParts {
  u64 mantissa;  // From 2^23 to 2^24.
  i32 exponent;
};

// A positive dot product, to 24 bits with ties to even.
FUNCTION FloatParts rounded_dot(i32 ax, i32 ay, i32 bx, i32 by) {
  const u64 exact = u64(i64(ax) * i64(bx) + i64(ay) * i64(by));
  const u32 high = u32(exact >> 32);
  const u32 top_bit = high != 0u ? 32u + highest_bit(high) : highest_bit(u32(exact));
  const u64 aligned = exact << (62u - top_bit);
  FloatParts parts;
  parts.mantissa = (aligned + ((1ul << 38) - 1ul) + ((aligned >> 39) & 1ul)) >> 39;
  parts.exponent = i32(top_bit);
  return parts;
}

// Only for vectors that are about one degree apart.
FUNCTION bool within_one_degree(i32 ax, i32 ay, i32 bx, i32 by) {
  const u64 cosine_squared = 16772106ul;  // In units of 2^-24.
  const FloatParts along = rounded_dot(ax, ay, bx, by);
  const FloatParts a = rounded_dot(ax, ay, ax, ay);
  const FloatParts b = rounded_dot(bx, by, bx, by);
  const u64 found = (along.mantissa * along.mantissa) << 12;
  const u64 needed = ((cosine_squared * a.mantissa) >> 12) * b.mantissa;
  const i32 gap = 2 * along.exponent - a.exponent - b.exponent;
  return (found << u32(max(gap, 0))) >= (needed << u32(max(-gap, 0)));
}

DIALECT_END

#endif
