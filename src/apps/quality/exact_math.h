// The C library's last bit depends on the processor. These use only operations that IEEE 754 fixes.
#pragma once

namespace lockstep::quality {

// Each is within a few units of the last place, and treats zero and negatives as libm does.
double exact_log(double x);
double exact_exp(double x);

inline double exact_log10(double x) { return exact_log(x) * 0.4342944819032518; }
// For a positive exponent.
inline double exact_pow(double x, double exponent) { return exact_exp(exact_log(x) * exponent); }

}  // namespace lockstep::quality
