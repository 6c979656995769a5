// Part of tiles.cpp: the operations that math/ is written in, for a vector.

namespace hn = hwy::HWY_NAMESPACE;

using kernels::AdmWeights;
using kernels::kSsimUnits;
using kernels::kVifFlatUnits;
using kernels::kVifUnits;
using kernels::kWideUnits;
using kernels::mirror;
using kernels::PlanePair;
using kernels::Rounding;
using kernels::vif_tap_q16;

using Reals = hn::CappedTag<f32, kRowFloats>;
using Ints = hn::RebindToSigned<Reals>;
using Mask = hn::Mask<Reals>;
constexpr u32 kLanes = hn::MaxLanes(Reals());

// Both convert from a constant, so that one formula serves lanes and vectors.
struct Real {
  Real() = default;
  LANE_METHOD Real(hn::Vec<Reals> vector) : v(vector) {}
  LANE_METHOD Real(f32 constant) : v(hn::Set(Reals(), constant)) {}
  hn::Vec<Reals> v;
};

struct Int {
  Int() = default;
  LANE_METHOD Int(hn::Vec<Ints> vector) : v(vector) {}
  LANE_METHOD Int(i32 constant) : v(hn::Set(Ints(), constant)) {}
  hn::Vec<Ints> v;
};

LANE_FUNCTION Real add(Real a, Real b) { return hn::Add(a.v, b.v); }
LANE_FUNCTION Real sub(Real a, Real b) { return hn::Sub(a.v, b.v); }
LANE_FUNCTION Real mul(Real a, Real b) { return hn::Mul(a.v, b.v); }
LANE_FUNCTION Real min(Real a, Real b) { return hn::Min(a.v, b.v); }
LANE_FUNCTION Real max(Real a, Real b) { return hn::Max(a.v, b.v); }
LANE_FUNCTION Real magnitude(Real a) { return hn::Abs(a.v); }
LANE_FUNCTION Mask below(Real a, Real b) { return hn::Lt(a.v, b.v); }
LANE_FUNCTION Mask equals(Real a, Real b) { return hn::Eq(a.v, b.v); }
LANE_FUNCTION Real pick(Mask first, Real a, Real b) { return hn::IfThenElse(first, a.v, b.v); }

LANE_FUNCTION Int bits_of(Real a) { return hn::BitCast(Ints(), a.v); }
LANE_FUNCTION Real from_bits(Int a) { return hn::BitCast(Reals(), a.v); }
LANE_FUNCTION Real to_real(Int a) { return hn::ConvertTo(Reals(), a.v); }
LANE_FUNCTION Int int_add(Int a, Int b) { return hn::Add(a.v, b.v); }
LANE_FUNCTION Int int_sub(Int a, Int b) { return hn::Sub(a.v, b.v); }
LANE_FUNCTION Int int_mul(Int a, Int b) { return hn::Mul(a.v, b.v); }
LANE_FUNCTION Int int_and(Int a, Int b) { return hn::And(a.v, b.v); }
LANE_FUNCTION Int int_or(Int a, Int b) { return hn::Or(a.v, b.v); }
LANE_FUNCTION Int shift_right(Int a, i32 places) { return hn::ShiftRightSame(a.v, places); }

#include "apps/quality/math/elementary-inl.h"

// Only for a product that is exact, so that fusing it changes no bit.
LANE_FUNCTION Real exact_mul_add(Real a, Real b, Real c) { return hn::MulAdd(a.v, b.v, c.v); }

// The same bits as `add`. Filters add twice as often as they multiply, and AMD's processors have
// separate units for each, so this hands some of the additions to the multipliers.
LANE_FUNCTION Real add_on_multiplier(Real a, Real b) {
#if HWY_ARCH_X86 && HWY_NATIVE_FMA
  return exact_mul_add(a, 1.0f, b);
#else
  return add(a, b);
#endif
}

// Makes the compiler finish a value here. It would otherwise reorder interleaved sums into one
// after another, and run out of registers.
LANE_FUNCTION void finish_here([[maybe_unused]] Real& value) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  asm volatile("" : "+v"(value.v.raw));
#endif
}

LANE_FUNCTION Real load(const f32* from) { return hn::LoadU(Reals(), from); }
LANE_FUNCTION void store(Real value, f32* to) { hn::StoreU(value.v, Reals(), to); }

// Lanes of 16 bits, for twice as many at a time.
using Cell = std::int16_t;
using Cells = hn::CappedTag<Cell, kernels::kRowCells>;
using CellVector = hn::Vec<Cells>;
constexpr u32 kCellLanes = hn::MaxLanes(Cells());

LANE_FUNCTION CellVector load_cells(const Cell* from) { return hn::LoadU(Cells(), from); }
LANE_FUNCTION void store_cells(CellVector cells, Cell* to) { hn::StoreU(cells, Cells(), to); }
LANE_FUNCTION CellVector all_cells(u32 value) { return hn::Set(Cells(), static_cast<Cell>(value)); }

// Hides a constant from the compiler, which would multiply by it with several shifts and additions.
template <class Vector>
LANE_FUNCTION Vector opaque(Vector constant) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  asm("" : "+v"(constant.raw));
#endif
  return constant;
}

// Lane i is `from[2 * i] * first + from[2 * i + 1] * second`.
LANE_FUNCTION Int weighted_pairs(const Cell* from, i32 first, i32 second) {
#if HWY_TARGET == HWY_SCALAR
  return from[0] * first + from[1] * second;
#else
  const auto weights = hn::BitCast(Cells(), hn::Set(Ints(), second * 65536 + (first & 0xFFFF)));
  auto odd = hn::Zero(Ints());
  const auto even =
      hn::ReorderWidenMulAccumulate(Ints(), load_cells(from), weights, hn::Zero(Ints()), odd);
  return hn::RearrangeToOddPlusEven(even, odd);
#endif
}

// Of the 2 * kLanes values in `first` and `second`.
LANE_FUNCTION Real evens(Real first, [[maybe_unused]] Real second) {
#if HWY_TARGET == HWY_SCALAR
  return first;
#else
  return hn::ConcatEven(Reals(), second.v, first.v);
#endif
}

LANE_FUNCTION Real odds([[maybe_unused]] Real first, Real second) {
#if HWY_TARGET == HWY_SCALAR
  return second;
#else
  return hn::ConcatOdd(Reals(), second.v, first.v);
#endif
}

constexpr u32 whole_vectors(u32 count) { return (count + kLanes - 1) / kLanes * kLanes; }

// The lanes of the vector at column `x` that lie before `end`.
LANE_FUNCTION hn::Mask<Ints> lanes_before(u32 x, u32 end) {
  return hn::Lt(hn::Iota(Ints(), 0), hn::Set(Ints(), static_cast<i32>(end - x)));
}

inline void add_to_total(kernels::U32Ptr totals, u32 index, i64 amount) {
  std::atomic_ref(reinterpret_cast<i64*>(totals.address)[index])
      .fetch_add(amount, std::memory_order_relaxed);
}

LANE_FUNCTION i64 sum_of_lanes(Int values) {
  i32 lanes[kLanes];
  hn::StoreU(values.v, Ints(), lanes);
  i64 sum = 0;
  for (const i32 lane : lanes) sum += lane;
  return sum;
}

// A tile's share of some totals. A row of up to 480 values of 2^22 fits a lane.
template <u32 kCount>
class TileSums {
 public:
  LANE_METHOD TileSums() {
    UNROLL_FULLY
    for (u32 i = 0; i < kCount; ++i) row_[i] = low_[i] = high_[i] = 0;
  }

  LANE_METHOD void add(u32 index, hn::Mask<Ints> counted, Int values) {
    row_[index] = int_add(row_[index], hn::IfThenElseZero(counted, values.v));
  }

  LANE_METHOD void add(u32 index, hn::Mask<Ints> counted, WideValue values) {
    add(index, counted, values.whole);
    add(index + 1, counted, values.rest);
  }

  LANE_METHOD void end_row() {
    UNROLL_FULLY
    for (u32 i = 0; i < kCount; ++i) {
      low_[i] = int_add(low_[i], int_and(row_[i], 0xFFFF));
      high_[i] = int_add(high_[i], shift_right(row_[i], 16));
      row_[i] = 0;
    }
  }

  LANE_METHOD void publish(kernels::U32Ptr totals) const {
    UNROLL_FULLY
    for (u32 i = 0; i < kCount; ++i) {
      add_to_total(totals, i, sum_of_lanes(low_[i]) + sum_of_lanes(high_[i]) * 65536);
    }
  }

 private:
  Int row_[kCount];
  Int low_[kCount];
  Int high_[kCount];
};

// `at(i)` is the sample under tap i, of 2 * kRadius + 1.
template <u32 kTaps, u32 kRadius, class At>
LANE_FUNCTION Real apply_filter(const At& at) {
  Real sum = mul(add(at(0), at(2 * kRadius)), kernels::filter_tap(kTaps, kRadius));
  UNROLL_FULLY
  for (u32 k = kRadius - 1; k > 0; --k) {
    sum = mul_add(add(at(kRadius - k), at(kRadius + k)), kernels::filter_tap(kTaps, k), sum);
  }
  return mul_add(at(kRadius), kernels::filter_tap(kTaps, 0), sum);
}

// For one of VIF's filters over 8-bit samples, whose sums are exact.
template <u32 kTaps, u32 kRadius, class At>
LANE_FUNCTION Real exact_filter(const At& at) {
  Real sum = mul(at(kRadius), kernels::filter_tap(kTaps, 0));
  UNROLL_FULLY
  for (u32 k = kRadius; k > 0; --k) {
    sum = exact_mul_add(add(at(kRadius - k), at(kRadius + k)), kernels::filter_tap(kTaps, k), sum);
  }
  return sum;
}

// The sum of `add_q8_term`, with what `q8_of` subtracts taken from all the terms at once.
template <u32 kTaps, u32 kRadius, class At>
LANE_FUNCTION Int fixed_point_filter(const At& at) {
  constexpr f32 kMagic = 49152;
  u32 excess = 0;
  Int sum = 0;
  UNROLL_FULLY
  for (u32 k = 0; k <= kRadius; ++k) {
    const auto tap = static_cast<i32>(vif_tap_q16(kTaps, k));
    const Real first = add(at(kRadius - k), kMagic);
    sum = int_add(
        sum, int_mul(bits_of(k == 0 ? first : add(first, at(kRadius + k))), opaque(Int(tap).v)));
    excess += std::bit_cast<u32>(kMagic) * tap;
  }
  return int_sub(sum, static_cast<i32>(excess));
}

struct AlongRow {
  LANE_METHOD Real operator()(u32 i) const { return load(first + i); }
  const f32* first;
};

struct DownRows {
  LANE_METHOD Real operator()(u32 i) const { return load(rows[i] + x); }
  const f32* const* rows;
  u32 x;
};
