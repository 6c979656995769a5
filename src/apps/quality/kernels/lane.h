// The operations that ../math is written in, for one lane. cpu/lanes-inl.h has them for vectors.
#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_LANE_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_LANE_H

#include "apps/quality/math/filter_taps.h"

#define LANE_FUNCTION FUNCTION
#define Real f32
#define Int i32
#define Mask bool

DIALECT_BEGIN

FUNCTION f32 add(f32 a, f32 b) { return float_add(a, b); }
FUNCTION f32 sub(f32 a, f32 b) { return float_subtract(a, b); }
FUNCTION f32 mul(f32 a, f32 b) { return float_multiply(a, b); }
FUNCTION f32 magnitude(f32 a) { return float_from_bits(float_bits(a) & 0x7FFFFFFF); }
FUNCTION bool below(f32 a, f32 b) { return a < b; }
FUNCTION bool equals(f32 a, f32 b) { return a == b; }
FUNCTION f32 pick(bool first, f32 a, f32 b) { return first ? a : b; }

FUNCTION i32 bits_of(f32 a) { return float_bits(a); }
FUNCTION f32 from_bits(i32 a) { return float_from_bits(a); }
FUNCTION f32 to_real(i32 a) { return f32(a); }
FUNCTION i32 int_add(i32 a, i32 b) { return i32(u32(a) + u32(b)); }
FUNCTION i32 int_sub(i32 a, i32 b) { return i32(u32(a) - u32(b)); }
FUNCTION i32 int_mul(i32 a, i32 b) { return i32(u32(a) * u32(b)); }
FUNCTION i32 int_and(i32 a, i32 b) { return a & b; }
FUNCTION i32 int_or(i32 a, i32 b) { return a | b; }
FUNCTION i32 shift_right(i32 a, i32 places) { return a >> places; }

#include "apps/quality/math/elementary-inl.h"

DIALECT_END

#endif
