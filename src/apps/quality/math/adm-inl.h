// The detail loss measure (Li, Zhang, Ma and Ngan, 2011) for one wavelet coefficient.
// It also needs `settle_directions`, which applies direction_test.h to the lanes that are close.

// The transform is Daubechies-2 in 32-bit fixed point, with taps of 15 bits.
struct WaveletPair {
  Int low;
  Int high;
};

// Modulo 2^32.
LANE_FUNCTION WaveletPair wavelet_sums(Int a, Int b, Int c, Int d) {
  WaveletPair sums;
  sums.low = int_add(int_add(int_mul(a, 15826), int_mul(b, 27411)),
                     int_sub(int_mul(c, 7345), int_mul(d, 4240)));
  sums.high = int_add(int_add(int_mul(int_sub(c, a), 4240), int_mul(int_sub(c, b), 7345)),
                      int_mul(int_sub(c, d), 15826));
  return sums;
}

LANE_FUNCTION Int rounded_shift(Int value, i32 places) {
  return shift_right(int_add(value, (1 << places) >> 1), places);
}

// Inputs of more than 16 bits are split: the sums of their high parts need no rounding, and what is
// left of the whole sums is small enough to survive the wrapping.
LANE_FUNCTION WaveletPair wavelet(Int a, Int b, Int c, Int d, WaveletStep pass) {
  const i32 places = pass.dropped_bits;
  WaveletPair sums = wavelet_sums(a, b, c, d);
  if (pass.is_wide == 0u) {
    sums.low = rounded_shift(sums.low, places);
    sums.high = rounded_shift(sums.high, places);
    return sums;
  }
  const WaveletPair coarse = wavelet_sums(rounded_shift(a, places), rounded_shift(b, places),
                                          rounded_shift(c, places), rounded_shift(d, places));
  const Int low_rest = int_sub(sums.low, int_mul(coarse.low, 1 << places));
  const Int high_rest = int_sub(sums.high, int_mul(coarse.high, 1 << places));
  sums.low = int_add(coarse.low, rounded_shift(low_rest, places));
  sums.high = int_add(coarse.high, rounded_shift(high_rest, places));
  return sums;
}

struct AdmCoefficients {
  Int horizontal;
  Int vertical;
  Int diagonal;
};

struct AdmBands {
  Real horizontal;
  Real vertical;
  Real diagonal;
};

// Magnitudes. The last two are weighted by contrast sensitivity.
struct AdmParts {
  AdmBands reference;
  AdmBands restored;
  AdmBands additive;
};

LANE_FUNCTION Real between_zero_and(Real limit, Real value) {
  return min(max(value, min(limit, 0.0f)), max(limit, 0.0f));
}

LANE_FUNCTION AdmBands real_bands(AdmCoefficients fixed_point, f32 unit) {
  AdmBands bands;
  bands.horizontal = mul(to_real(fixed_point.horizontal), unit);
  bands.vertical = mul(to_real(fixed_point.vertical), unit);
  bands.diagonal = mul(to_real(fixed_point.diagonal), unit);
  return bands;
}

// By more than one degree, of which the constant is the squared tangent.
LANE_FUNCTION Mask directions_differ(AdmBands a, AdmBands b, AdmCoefficients exact_a,
                                     AdmCoefficients exact_b) {
  const Real along = add(mul(a.horizontal, b.horizontal), mul(a.vertical, b.vertical));
  const Real across = square(sub(mul(a.horizontal, b.vertical), mul(a.vertical, b.horizontal)));
  const Real allowed = mul(mul(along, 0.000304672532f), magnitude(along));
  const Mask is_close = below(magnitude(sub(allowed, across)), mul(across, 0.002f));
  return settle_directions(is_close, below(allowed, across), exact_a.horizontal, exact_a.vertical,
                           exact_b.horizontal, exact_b.vertical);
}

// Clamping distorted / reference to [0, 1] and multiplying back is clamping the coefficient.
LANE_FUNCTION Real restore(Real reference, Real distorted, Real gain) {
  return between_zero_and(mul(reference, gain), distorted);
}

LANE_FUNCTION AdmBands weigh(Real horizontal, Real vertical, Real diagonal, AdmWeights weights) {
  AdmBands bands;
  bands.horizontal = mul(magnitude(horizontal), weights.straight);
  bands.vertical = mul(magnitude(vertical), weights.straight);
  bands.diagonal = mul(magnitude(diagonal), weights.diagonal);
  return bands;
}

LANE_FUNCTION AdmParts decouple(AdmCoefficients first, AdmCoefficients second, AdmWeights weights) {
  const AdmBands reference = real_bands(first, weights.unit);
  const AdmBands distorted = real_bands(second, weights.unit);
  const Real gain =
      pick(directions_differ(reference, distorted, first, second), 1.0f, weights.gain_limit);
  const Real h = restore(reference.horizontal, distorted.horizontal, gain);
  const Real v = restore(reference.vertical, distorted.vertical, gain);
  const Real d = restore(reference.diagonal, distorted.diagonal, gain);

  AdmParts parts;
  parts.reference.horizontal = magnitude(reference.horizontal);
  parts.reference.vertical = magnitude(reference.vertical);
  parts.reference.diagonal = magnitude(reference.diagonal);
  parts.restored = weigh(h, v, d, weights);
  parts.additive = weigh(sub(distorted.horizontal, h), sub(distorted.vertical, v),
                         sub(distorted.diagonal, d), weights);
  return parts;
}

LANE_FUNCTION Real add_three(Real a, Real b, Real c) { return add(add(a, b), c); }

LANE_FUNCTION Real band_sum(AdmBands bands) {
  return add_three(bands.horizontal, bands.vertical, bands.diagonal);
}

// From the band sums of three rows of three. The centre counts twice.
LANE_FUNCTION Real masking_threshold(Real row_above, Real row, Real row_below, Real centre) {
  return mul(add(add_three(row_above, row, row_below), centre), 0.0333333351f);
}

// libvmaf rounds the squares within these cubes, which shows on smooth pictures.

LANE_FUNCTION Real masked_cube(Real weighted, Real threshold, AdmWeights weights) {
  const Real visible = max(sub(weighted, threshold), 0.0f);
  const Real squared = round_with(square(visible), weights.masked_square);
  return mul(squared, mul(visible, weights.cube_units));
}

LANE_FUNCTION Real reference_cube(Real unweighted, u32 band, AdmWeights weights) {
  const Real units =
      mul(cube(band == 2u ? weights.diagonal : weights.straight), weights.cube_units);
  const Real squared = round_with(square(unweighted), weights.reference_square);
  return mul(squared, mul(unweighted, units));
}
