// CIEDE2000 (Sharma, Wu and Dalal, 2005) for one pixel, with libvmaf's colours and weights.

struct LabColour {
  Real l;
  Real a;
  Real b;
};

LANE_FUNCTION Real linear_light(Real encoded) {
  const Real base = mul_add(max(encoded, 0.0f), 0.947867299f, 0.0521327014f);
  return pick(below(0.0392156863f, encoded), gamma_power(base), mul(encoded, 0.0773993808f));
}

LANE_FUNCTION Real lab_response(Real light) {
  const Real root = cube_root(max(light, 0.008f));
  return pick(below(0.00885645168f, light), root, mul_add(light, 7.78703704f, 0.137931034f));
}

struct LinearRgb {
  Real r;
  Real g;
  Real b;
};

// From samples on the 8-bit scale.
LANE_FUNCTION LinearRgb linear_rgb(Real luma, Real blue_chroma, Real red_chroma) {
  const Real y = mul(sub(luma, 16.0f), 0.00456621005f);
  const Real u = mul(sub(blue_chroma, 128.0f), 0.00446428571f);
  const Real v = mul(sub(red_chroma, 128.0f), 0.00446428571f);
  LinearRgb rgb;
  rgb.r = linear_light(mul_add(v, 1.28033f, y));
  rgb.g = linear_light(sub(y, mul_add(u, 0.21482f, mul(v, 0.38059f))));
  rgb.b = linear_light(mul_add(u, 2.12798f, y));
  return rgb;
}

// Relative to white each row of the matrix sums to 1, so it is applied to the differences from
// green, and grey stays exactly neutral.
LANE_FUNCTION LabColour lab_colour(LinearRgb rgb) {
  const Real red = sub(rgb.r, rgb.g);
  const Real blue = sub(rgb.b, rgb.g);
  const Real x = lab_response(add(mul_add(red, 0.433949982f, mul(blue, 0.189840272f)), rgb.g));
  const Real y = lab_response(add(mul_add(red, 0.212672851f, mul(blue, 0.0721749933f)), rgb.g));
  const Real z = lab_response(add(mul_add(red, 0.0177565787f, mul(blue, 0.872775437f)), rgb.g));
  LabColour lab;
  lab.l = mul_add(y, 116.0f, -16.0f);
  lab.a = mul(sub(x, y), 500.0f);
  lab.b = mul(sub(y, z), 200.0f);
  return lab;
}

LANE_FUNCTION Real length_squared(Real x, Real y) { return max(add(square(x), square(y)), 1e-16f); }
LANE_FUNCTION Real rough_sqrt(Real x) { return mul(x, rough_inverse_sqrt(x)); }

// sqrt(C^7 / (C^7 + 25^7)), for C halfway between the two.
LANE_FUNCTION Real vividness(Real first_chroma, Real second_chroma) {
  const Real c = max(mul(add(first_chroma, second_chroma), 0.02f), 0.01f);
  const Real c7 = mul(square(square(c)), cube(c));
  return mul(c7, rough_inverse_sqrt(mul(c7, add(c7, 1.0f))));
}

// The factor 1 + G on both colours' a.
LANE_FUNCTION Real a_stretch(LabColour first, LabColour second) {
  const Real vivid = vividness(rough_sqrt(length_squared(first.a, first.b)),
                               rough_sqrt(length_squared(second.a, second.b)));
  return mul_add(vivid, -0.5f, 1.5f);
}

// Hues are unit vectors, never angles, so that no arctangent is needed.
struct ChromaAndHue {
  Real chroma;      // The mean.
  Real vivid;       // Its vividness.
  Real chroma_gap;  // The differences.
  Real hue_gap;
  Real cosine;  // Of the mean hue.
  Real sine;
};

LANE_FUNCTION ChromaAndHue chroma_and_hue(LabColour first, LabColour second, Real stretch) {
  const Real a1 = mul(first.a, stretch);
  const Real a2 = mul(second.a, stretch);
  const Real squared1 = length_squared(a1, first.b);
  const Real squared2 = length_squared(a2, second.b);
  const Real inverse1 = inverse_sqrt(squared1);
  const Real inverse2 = inverse_sqrt(squared2);
  const Real chroma1 = mul(squared1, inverse1);
  const Real chroma2 = mul(squared2, inverse2);
  const Real x1 = mul(a1, inverse1);
  const Real y1 = mul(first.b, inverse1);
  const Real x2 = mul(a2, inverse2);
  const Real y2 = mul(second.b, inverse2);

  // The mean hue lies along the hues' sum, and also across their chord. The sum vanishes for
  // opposite hues and the chord for equal ones, so the two are added.
  const Real chord_x = sub(x2, x1);
  const Real chord_y = sub(y2, y1);
  const Real turn = pick(below(mul(x1, y2), mul(y1, x2)), -1.0f, 1.0f);
  const Real mean_x = mul_add(turn, chord_y, add(x1, x2));
  const Real mean_y = sub(add(y1, y2), mul(turn, chord_x));
  const Real inverse_mean = rough_inverse_sqrt(length_squared(mean_x, mean_y));

  ChromaAndHue both;
  both.chroma = mul(add(chroma1, chroma2), 0.5f);
  both.vivid = vividness(chroma1, chroma2);
  both.chroma_gap = sub(chroma2, chroma1);
  both.cosine = mul(mean_x, inverse_mean);
  both.sine = mul(mean_y, inverse_mean);
  const Real signed_chord = sub(mul(both.cosine, chord_y), mul(both.sine, chord_x));
  both.hue_gap = mul(rough_sqrt(mul(chroma1, chroma2)), signed_chord);
  return both;
}

LANE_FUNCTION Real cubic(Real x, f32 c0, f32 c1, f32 c2, f32 c3) {
  return mul_add(square(x), mul_add(x, c3, c2), mul_add(x, c1, c0));
}

// The paper's T, with its multiple angles expanded.
LANE_FUNCTION Real hue_weight(Real cosine, Real sine) {
  const Real even = cubic(cosine, -1.10196534f, 1.2063848f, 1.27298803f, -0.7263848f);
  const Real odd = cubic(cosine, -0.0515508918f, 0.712805219f, -0.133796433f, -1.42561044f);
  return mul_add(sine, odd, mul_add(cosine, even, 0.6692019f));
}

// 2 sin(60 degrees * exp(-((hue - 275) / 25)^2)), within 1e-5. The first polynomial is fitted to
// the eighth root of the bell, in 1 - cos(hue - 275).
LANE_FUNCTION Real blue_rotation(Real cosine, Real sine) {
  const Real away = min(add(mul_add(cosine, -0.0871557427f, 1.0f), mul(sine, 0.996194698f)), 1.0f);
  const Real slope = cubic(away, -1.31311965f, 0.64322193f, -0.147846432f, 0.015760017f);
  const Real bell = square(square(square(mul_add(away, slope, 1.0f))));
  const Real bell2 = square(bell);
  return mul(bell, mul_add(bell2, mul_add(bell2, 0.0200489544f, -0.382326931f), 2.09433704f));
}

// With kL = 0.65, kC = 1 and kH = 4. The terms share one divisor, which joins the last root.
LANE_FUNCTION Real colour_difference(Real first_l, Real second_l, ChromaAndHue both) {
  const Real off_grey = square(mul_add(add(first_l, second_l), 0.5f, -50.0f));
  const Real scale_l =
      mul_add(mul(off_grey, 0.00975f), rough_inverse_sqrt(add(off_grey, 20.0f)), 0.65f);
  const Real scale_c = mul_add(both.chroma, 0.045f, 1.0f);
  const Real scale_h = mul_add(mul(both.chroma, 0.06f), hue_weight(both.cosine, both.sine), 4.0f);
  const Real rotation = mul(both.vivid, blue_rotation(both.cosine, both.sine));

  const Real scale_ch = mul(scale_c, scale_h);
  const Real l = mul(sub(second_l, first_l), scale_ch);
  const Real c = mul(both.chroma_gap, mul(scale_l, scale_h));
  const Real h = mul(both.hue_gap, mul(scale_l, scale_c));
  const Real sum = add(add(square(l), square(c)), mul(h, sub(h, mul(rotation, c))));
  return mul(sum, inverse_sqrt(max(mul(sum, square(mul(scale_l, scale_ch))), 1e-24f)));
}
