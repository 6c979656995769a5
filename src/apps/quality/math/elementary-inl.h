// Roots and logarithms from float add, subtract and multiply, which round alike on every device.
//
// The files of this folder are each metric's arithmetic for one sample, written once. They go
// inside a namespace that defines `Real`, `Int` and their operations: kernels/lane.h for a GPU's
// lane, or cpu/lanes-inl.h for a vector. So they have no include guards.

// Rounds twice: it is never fused.
LANE_FUNCTION Real mul_add(Real a, Real b, Real c) { return add(mul(a, b), c); }
LANE_FUNCTION Real square(Real a) { return mul(a, a); }
LANE_FUNCTION Real cube(Real a) { return mul(square(a), a); }

LANE_FUNCTION Real round_with(Real value, Rounding rounding) {
  return sub(add(add(value, rounding.nudge), rounding.magic), rounding.magic);
}

// Adding 1.5 * 2^23 leaves the nearest integer in the low bits, for magnitudes under 2^22.
LANE_FUNCTION Int nearest_int(Real value) {
  return int_sub(bits_of(add(value, 12582912.0f)), 0x4B400000);
}

// Where libvmaf rounds a filter's result, one step's difference can change a variance by 0.5. So
// VIF's filters are summed exactly, in 32-bit fixed point.

// A multiple of 2^-8, in those units.
LANE_FUNCTION Int q8_of(Real value) { return int_sub(bits_of(add(value, 49152.0f)), 0x47400000); }

LANE_FUNCTION Int add_q8_term(Int sum, Real samples, u32 taps, u32 k) {
  return int_add(sum, int_mul(q8_of(samples), i32(vif_tap_q16(taps, k))));
}

// Halves go up.
LANE_FUNCTION Real q8_mean(Int sum) {
  return mul(to_real(shift_right(int_add(sum, 32768), 16)), 0.00390625f);
}

// What `q8_mean` adds by rounding.
LANE_FUNCTION Real q8_mean_error(Int sum) {
  return mul(to_real(int_sub(32768, int_and(int_add(sum, 32768), 0xFFFF))), 5.96046448e-8f);
}

struct WideValue {
  Int whole;
  Int rest;
  Int finer;
};

LANE_FUNCTION WideValue widen(Real value) {
  WideValue wide;
  wide.whole = nearest_int(value);
  const Real rest = mul(sub(value, to_real(wide.whole)), kWideUnits);
  wide.rest = nearest_int(rest);
  wide.finer = nearest_int(mul(sub(rest, to_real(wide.rest)), kWideUnits));
  return wide;
}

// Each root takes a positive value. It guesses from the bits to within 5%, then takes Newton's
// steps, of which three reach a float's precision.

LANE_FUNCTION Real reciprocal(Real x) {
  Real r = from_bits(int_sub(0x7EF31000, bits_of(x)));
  r = mul(r, sub(2.0f, mul(x, r)));
  r = mul(r, sub(2.0f, mul(x, r)));
  return mul(r, sub(2.0f, mul(x, r)));
}

LANE_FUNCTION Real inverse_sqrt_step(Real half_x, Real r) {
  return mul(r, sub(1.5f, mul(mul(half_x, r), r)));
}

// Within 5e-6.
LANE_FUNCTION Real rough_inverse_sqrt(Real x) {
  const Real half_x = mul(x, 0.5f);
  const Real guess = from_bits(int_sub(0x5F375A86, shift_right(bits_of(x), 1)));
  return inverse_sqrt_step(half_x, inverse_sqrt_step(half_x, guess));
}

LANE_FUNCTION Real inverse_sqrt(Real x) {
  return inverse_sqrt_step(mul(x, 0.5f), rough_inverse_sqrt(x));
}

// These two take their last step on the result itself, which halves its rounding error.

LANE_FUNCTION Real cube_root(Real x) {
  const Real third = mul(x, 0.333333343f);
  Real r = from_bits(int_sub(0x54A1EAAA, int_mul(shift_right(bits_of(x), 16), 21845)));
  r = mul(r, sub(1.33333337f, mul(mul(third, r), square(r))));
  r = mul(r, sub(1.33333337f, mul(mul(third, r), square(r))));
  const Real root = mul(x, square(r));
  return mul_add(sub(x, cube(root)), mul(square(r), 0.333333343f), root);
}

// x^2.4, from the inverse fifth root.
LANE_FUNCTION Real gamma_power(Real x) {
  const Real fifth = mul(x, 0.2f);
  Real r = from_bits(int_sub(0x4C2B8333, int_mul(shift_right(bits_of(x), 16), 13107)));
  r = mul(r, sub(1.2f, mul(mul(fifth, r), square(square(r)))));
  r = mul(r, sub(1.2f, mul(mul(fifth, r), square(square(r)))));
  const Real root = mul(x, r);
  const Real shortfall = sub(1.0f, mul(root, square(square(r))));
  return mul_add(mul(cube(root), 0.6f), shortfall, cube(root));
}

// A float's bits rise like its logarithm, but in straight lines between powers of two. This is the
// gap, within 1.6e-5.
LANE_FUNCTION Real log2_gap(Real x) {
  const Real f = sub(from_bits(int_or(int_and(bits_of(x), 0x007FFFFF), 0x3F800000)), 1.0f);
  const Real low = mul_add(f, -0.267179346f, 0.441917031f);
  const Real high = mul_add(f, -0.0451489814f, 0.148426534f);
  const Real f2 = square(f);
  return mul(sub(f, f2), mul_add(f2, high, low));
}

// log2(dividend / divisor), without dividing.
LANE_FUNCTION Real log2_ratio(Real dividend, Real divisor) {
  const Real steps = mul(to_real(int_sub(bits_of(dividend), bits_of(divisor))), 1.1920929e-7f);
  return add(steps, sub(log2_gap(dividend), log2_gap(divisor)));
}
