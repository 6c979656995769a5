#include "runtime/cpu/simd_dispatch.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "runtime/errors.h"

namespace lockstep::runtime {
namespace {

constexpr std::array kLevelNames = {"baseline", "sse4", "avx2", "avx512"};

// Each level needs what Highway's target of that name is compiled with. Every CPU with AVX2 and
// FMA also has F16C, which Clang 14 cannot ask about.
SimdLevel supported_level() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!(__builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("pclmul") &&
        __builtin_cpu_supports("aes"))) {
    return SimdLevel::Baseline;
  }
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma"))) {
    return SimdLevel::Sse4;
  }
  if (!(__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw"))) {
    return SimdLevel::Avx2;
  }
  return SimdLevel::Avx512;
#else
  return SimdLevel::Baseline;
#endif
}

SimdLevel allowed_level() {
  const char* cap = std::getenv("LOCKSTEP_SIMD");
  if (cap == nullptr || *cap == '\0') return SimdLevel::Avx512;
  const auto* name = std::ranges::find(kLevelNames, std::string_view(cap));
  if (name == kLevelNames.end()) {
    throw_error(ErrorKind::InvalidArgument,
                "LOCKSTEP_SIMD is '{}'; set it to baseline, sse4, avx2 or avx512", cap);
  }
  return static_cast<SimdLevel>(name - kLevelNames.begin());
}

}  // namespace

SimdLevel simd_level() {
  static const SimdLevel level = std::min(supported_level(), allowed_level());
  return level;
}

const char* simd_level_name(SimdLevel level) {
  return kLevelNames.at(static_cast<std::size_t>(level));
}

}  // namespace lockstep::runtime
