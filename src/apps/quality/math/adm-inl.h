// The detail loss measure (Li, Zhang, Ma and Ngan, 2011) for one wavelet coefficient.

// Daubechies-2, with taps rounded to 15 bits.
LANE_FUNCTION Real wavelet_low(Real a, Real b, Real c, Real d, Rounding rounding) {
  const Real front = add(mul(a, 0.482971191f), mul(b, 0.836517334f));
  const Real back = sub(mul(c, 0.224151611f), mul(d, 0.129394531f));
  return round_with(add(front, back), rounding);
}

// On differences, so that a flat area gives exactly zero.
LANE_FUNCTION Real wavelet_high(Real a, Real b, Real c, Real d, Rounding rounding) {
  const Real front = add(mul(sub(c, a), 0.129394531f), mul(sub(c, b), 0.224151611f));
  return round_with(mul_add(sub(c, d), 0.482971191f, front), rounding);
}

struct AdmBands {
  Real horizontal;
  Real vertical;
  Real diagonal;
};

// Magnitudes, weighted by contrast sensitivity.
struct AdmParts {
  AdmBands reference;
  AdmBands restored;
  AdmBands additive;
};

LANE_FUNCTION Real between_zero_and(Real limit, Real value) {
  return min(max(value, min(limit, 0.0f)), max(limit, 0.0f));
}

// Within one degree. The tiny terms keep denormals from deciding.
LANE_FUNCTION Mask directions_agree(AdmBands a, AdmBands b) {
  const Real along = add(mul(a.horizontal, b.horizontal), mul(a.vertical, b.vertical));
  const Real length_a = add(square(a.horizontal), square(a.vertical));
  const Real length_b = add(square(b.horizontal), square(b.vertical));
  const Real needed = mul(mul(length_a, 0.99969542f), length_b);
  return below(needed, mul_add(along, magnitude(along), 1e-24f));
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
  parts.reference = weigh(reference.horizontal, reference.vertical, reference.diagonal, weights);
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

LANE_FUNCTION WideValue masked_cube(Real weighted, Real threshold, AdmWeights weights) {
  return widen(mul(cube(max(sub(weighted, threshold), 0.0f)), weights.cube_units));
}
