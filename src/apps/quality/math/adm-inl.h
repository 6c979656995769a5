// The detail loss measure (Li, Zhang, Ma and Ngan, 2011) for one wavelet coefficient.

struct WaveletPair {
  Real low;
  Real high;
};

// Daubechies-2, with taps rounded to 15 bits. The high-pass works on differences, so that a flat
// area gives exactly zero.
LANE_FUNCTION WaveletPair float_wavelet(Real a, Real b, Real c, Real d) {
  WaveletPair pair;
  pair.low = add(mul_add(a, 0.482971191f, mul(b, 0.836517334f)),
                 sub(mul(c, 0.224151611f), mul(d, 0.129394531f)));
  pair.high = mul_add(sub(c, d), 0.482971191f,
                      mul_add(sub(c, a), 0.129394531f, mul(sub(c, b), 0.224151611f)));
  return pair;
}

LANE_FUNCTION WaveletPair fixed_wavelet(Int a, Int b, Int c, Int d, f32 unit) {
  const Int low = int_add(int_add(int_mul(a, 15826), int_mul(b, 27411)),
                          int_sub(int_mul(c, 7345), int_mul(d, 4240)));
  const Int high = int_add(int_add(int_mul(int_sub(c, a), 4240), int_mul(int_sub(c, b), 7345)),
                           int_mul(int_sub(c, d), 15826));
  WaveletPair pair;
  pair.low = rounded_sum(low, unit);
  pair.high = rounded_sum(high, unit);
  return pair;
}

// The first level is rounded to 7 bits after the point down the columns, and to 6 along the rows.

LANE_FUNCTION WaveletPair column_wavelet(Real a, Real b, Real c, Real d, bool is_first_level) {
  if (!is_first_level) return float_wavelet(a, b, c, d);
  return fixed_wavelet(q8_of(a), q8_of(b), q8_of(c), q8_of(d), 0.0078125f);
}

LANE_FUNCTION WaveletPair row_wavelet(Real a, Real b, Real c, Real d, bool is_first_level) {
  if (!is_first_level) return float_wavelet(a, b, c, d);
  return fixed_wavelet(q7_of(a), q7_of(b), q7_of(c), q7_of(d), 0.015625f);
}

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

// Within one degree: the constant is the squared tangent, for libvmaf's rounded cosine. The tiny
// term lets zeros agree, and keeps denormals from deciding.
LANE_FUNCTION Mask directions_agree(AdmBands a, AdmBands b) {
  const Real along = add(mul(a.horizontal, b.horizontal), mul(a.vertical, b.vertical));
  const Real across = sub(mul(a.horizontal, b.vertical), mul(a.vertical, b.horizontal));
  return below(square(across), mul_add(mul(along, 0.000304672532f), magnitude(along), 1e-24f));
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

LANE_FUNCTION AdmParts decouple(AdmBands reference, AdmBands distorted, AdmWeights weights) {
  const Real gain = pick(directions_agree(reference, distorted), weights.gain_limit, 1.0f);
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

LANE_FUNCTION WideValue masked_cube(Real weighted, Real threshold, AdmWeights weights) {
  const Real visible = max(sub(weighted, threshold), 0.0f);
  const Real squared = round_with(square(visible), weights.masked_square);
  return widen(mul(squared, mul(visible, weights.cube_units)));
}

LANE_FUNCTION WideValue reference_cube(Real unweighted, u32 band, AdmWeights weights) {
  const Real units =
      mul(cube(band == 2u ? weights.diagonal : weights.straight), weights.cube_units);
  const Real squared = round_with(square(unweighted), weights.reference_square);
  return widen(mul(squared, mul(unweighted, units)));
}
