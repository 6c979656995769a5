#include "apps/quality/cpu/tiles.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <numeric>

#include "apps/quality/math/direction_test.h"
#include "apps/quality/math/filter_taps.h"
#include "runtime/cpu/fixed_size_vectors.h"
#include "runtime/cpu/simd_dispatch.h"

// Forced inline and unrolled under the sanitizers, this file would take minutes to compile.
#ifdef __SANITIZE_ADDRESS__
#define LANE_METHOD inline
#define UNROLL_FULLY
#define UNROLL_BY_FOUR
#else
#define LANE_METHOD HWY_INLINE
#define UNROLL_FULLY _Pragma("GCC unroll 32")
#define UNROLL_BY_FOUR _Pragma("GCC unroll 4")
#endif
#define LANE_FUNCTION [[maybe_unused]] static LANE_METHOD

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/quality/cpu/tiles.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::quality::HWY_NAMESPACE {

// One translation unit, since each one spends seconds on Highway's headers. The order matters.
// clang-format off
#include "apps/quality/cpu/lanes-inl.h"
#include "apps/quality/cpu/rows-inl.h"
#include "apps/quality/cpu/blurs-inl.h"
#include "apps/quality/cpu/windows-inl.h"
#include "apps/quality/cpu/wavelet_rows-inl.h"
#include "apps/quality/cpu/adm-inl.h"
#include "apps/quality/cpu/pixels-inl.h"
#include "apps/quality/cpu/cambi_planes-inl.h"
#include "apps/quality/cpu/cambi_banding-inl.h"
#include "apps/quality/cpu/speed-inl.h"
// clang-format on

void run_any_tile(const Pass& pass, Tile tile) {
  std::visit([tile](const auto& args) { run(args, tile); }, pass.args);
}

}  // namespace lockstep::quality::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::quality {

SIMD_EXPORT(run_any_tile);

void run_tile(const Pass& pass, Tile tile) { SIMD_DISPATCH(run_any_tile)(pass, tile); }

}  // namespace lockstep::quality
#endif
