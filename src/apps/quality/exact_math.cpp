#include "apps/quality/exact_math.h"

#include <cmath>
#include <limits>
#include <numbers>

namespace lockstep::quality {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// The first part of ln 2 has so few bits that its product with an exponent is exact.
constexpr double kLn2High = 0x1.62e42feep-1;
constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

}  // namespace

// ln m = 2 atanh((m - 1) / (m + 1)), for m near 1.
double exact_log(double x) {
  if (x == 0) return -kInfinity;
  if (!(x > 0)) return std::numeric_limits<double>::quiet_NaN();
  if (x == kInfinity) return x;
  int exponent = 0;
  double mantissa = std::frexp(x, &exponent);
  if (mantissa < std::numbers::sqrt2 / 2) {
    mantissa *= 2;
    --exponent;
  }
  const double ratio = (mantissa - 1) / (mantissa + 1);
  double series = 0;
  for (int odd = 23; odd > 0; odd -= 2) series = series * ratio * ratio + 1.0 / odd;
  return exponent * kLn2High + (2 * ratio * series + exponent * kLn2Low);
}

double exact_exp(double x) {
  if (std::isnan(x)) return x;
  if (x < -700) return 0;
  if (x > 709) return kInfinity;
  const double doublings = std::floor(x * std::numbers::log2e + 0.5);
  const double rest = (x - doublings * kLn2High) - doublings * kLn2Low;
  double series = 1;
  for (int n = 14; n > 0; --n) series = 1 + series * (rest / n);
  return std::ldexp(series, static_cast<int>(doublings));
}

}  // namespace lockstep::quality
