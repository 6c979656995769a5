// Picks a Highway target at run time. Include it before <hwy/foreach_target.h>.
//
// On x86-64 this stands in for HWY_DYNAMIC_DISPATCH, whose only need is libhwy.so: loading that
// calibrates a timer for 4 ms, a tenth of a search through half a gigabyte.
#pragma once

#include <cstddef>

namespace lockstep::runtime {

enum class SimdLevel { Baseline, Sse4, Avx2, Avx512 };

// The best that the CPU has, capped by $LOCKSTEP_SIMD ("baseline", "sse4", "avx2" or "avx512").
SimdLevel simd_level();
const char* simd_level_name(SimdLevel level);

// Highway passes a null for each target that it did not compile.
template <class Function, class Sse4, class Avx2, class Avx512>
Function* choose_simd_target(Function* baseline, Sse4 sse4, Avx2 avx2, Avx512 avx512) {
  Function* const targets[] = {baseline, sse4, avx2, avx512};
  auto level = static_cast<std::size_t>(simd_level());
  while (targets[level] == nullptr) --level;
  return targets[level];
}

}  // namespace lockstep::runtime

// Use as HWY_EXPORT and HWY_DYNAMIC_DISPATCH are used.
#ifdef __x86_64__
#define SIMD_EXPORT(function) static_assert(true)
#define SIMD_DISPATCH(function)                                                                 \
  ::lockstep::runtime::choose_simd_target(&HWY_STATIC_DISPATCH(function),                       \
                                          HWY_CHOOSE_SSE4(function), HWY_CHOOSE_AVX2(function), \
                                          HWY_CHOOSE_AVX3(function))
#else
#define SIMD_EXPORT(function) HWY_EXPORT(function)
#define SIMD_DISPATCH(function) HWY_DYNAMIC_DISPATCH(function)
#endif
