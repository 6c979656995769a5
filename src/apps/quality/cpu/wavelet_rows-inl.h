// Part of tiles.cpp: ADM's wavelet, a row at a time. A row's column 0 lies one left of the tile.

using kernels::WaveletStep;

static HWY_NOINLINE void settle_lanes(f32* verdicts, const i32 (*vectors)[kLanes]) {
  for (u32 i = 0; i < kLanes; ++i) {
    if (verdicts[i] != 0) continue;
    verdicts[i] =
        kernels::within_one_degree(vectors[0][i], vectors[1][i], vectors[2][i], vectors[3][i]) ? 1
                                                                                               : -1;
  }
}

LANE_FUNCTION Mask settle_directions(Mask is_close, Mask differ, Int ax, Int ay, Int bx, Int by) {
  if (HWY_LIKELY(hn::AllFalse(Reals(), is_close))) return differ;
  f32 verdicts[kLanes];  // Negative where they differ, and zero where that is still open.
  i32 vectors[4][kLanes];
  store(pick(is_close, 0.0f, pick(differ, -1.0f, 1.0f)), verdicts);
  hn::StoreU(ax.v, Ints(), vectors[0]);
  hn::StoreU(ay.v, Ints(), vectors[1]);
  hn::StoreU(bx.v, Ints(), vectors[2]);
  hn::StoreU(by.v, Ints(), vectors[3]);
  settle_lanes(verdicts, vectors);
  return below(load(verdicts), 0.0f);
}

#include "apps/quality/math/adm-inl.h"

constexpr u32 kAdmRowWidth = kAdmTileWidth + 2 * kRowFloats;

// The columns of the plane that a tile's wavelet reads.
inline Stretch wavelet_stretch(Tile tile) {
  return {2 * static_cast<i32>(tile.x) - 3,
          2 * (whole_vectors(whole_vectors(tile.width) + 2) + kLanes), kernels::kRepeatLast};
}

class WaveletRows {
 public:
  WaveletRows(const kernels::WaveletArgs& args, kernels::ConstBytePtr plane, Tile tile)
      : args_(args), plane_(plane), stretch_(wavelet_stretch(tile)) {}

  HWY_NOINLINE void transform_columns(u32 y) {
    const i32 top = 2 * static_cast<i32>(y) - 1;
    if (next_row_ != top + 2) next_row_ = top;
    while (next_row_ < top + 4)
      load_row(args_.from, plane_, next_row_++, stretch_, source_.slide());

    if (is_first_level()) return filter_columns<true>();
    filter_columns<false>();
  }

  HWY_NOINLINE void store_approximation(f32* plane, Tile tile, u32 y) const {
    f32* const row = plane + std::size_t{y} * args_.approximation.stride + tile.x;
    const WaveletStep step = args_.along_rows;
    for (u32 x = 0; x < tile.width; x += kLanes) {
      store(from_bits(along_row(low_, x + 1, step).low), row + x);
    }
  }

  LANE_METHOD AdmCoefficients details(u32 x, WaveletStep step) const {
    const WaveletPair of_high = along_row(high_, x, step);
    return {of_high.low, along_row(low_, x, step).high, of_high.high};
  }

 private:
  bool is_first_level() const { return args_.from.depth != kernels::kFloatDepth; }

  // A frame's rows come as floats; all the others hold the bits of integers.
  template <bool kIsFrame>
  LANE_METHOD void filter_columns() {
    const auto rows = source_.rows();
    const WaveletStep step = args_.down_columns;
    const u32 pairs = stretch_.count / 2;
    for (u32 x = 0; x < pairs; x += kLanes) {
      Real low[2];
      Real high[2];
      UNROLL_FULLY
      for (u32 half = 0; half < 2; ++half) {
        Int column[4];
        UNROLL_FULLY
        for (u32 i = 0; i < 4; ++i) {
          const Real samples = load(rows[i] + 2 * x + half * kLanes);
          column[i] = kIsFrame ? q8_of(samples) : bits_of(samples);
        }
        const WaveletPair pair = wavelet(column[0], column[1], column[2], column[3], step);
        low[half] = from_bits(pair.low);
        high[half] = from_bits(pair.high);
      }
      store(evens(low[0], low[1]), low_[0] + x);
      store(odds(low[0], low[1]), low_[1] + x);
      store(evens(high[0], high[1]), high_[0] + x);
      store(odds(high[0], high[1]), high_[1] + x);
    }
  }

  static LANE_METHOD WaveletPair along_row(const f32 (*halves)[kAdmRowWidth], u32 x,
                                           WaveletStep step) {
    const AlongSplitRow at{halves[0] + x, halves[1] + x};
    return wavelet(bits_of(at(0)), bits_of(at(1)), bits_of(at(2)), bits_of(at(3)), step);
  }

  SlidingRows<4, 2 * kAdmRowWidth> source_;
  HWY_ALIGN_MAX f32 low_[2][kAdmRowWidth];  // Even and odd columns.
  HWY_ALIGN_MAX f32 high_[2][kAdmRowWidth];
  const kernels::WaveletArgs& args_;
  kernels::ConstBytePtr plane_;
  Stretch stretch_;
  i32 next_row_ = -4;
};

// The first level of an 8-bit frame, which fits 16-bit lanes. It gives the same integers.
class ByteWaveletRows {
 public:
  ByteWaveletRows(const kernels::WaveletArgs& args, kernels::ConstBytePtr plane, Tile tile)
      : args_(args), plane_(plane), stretch_(wavelet_stretch(tile)) {}

  HWY_NOINLINE void transform_columns(u32 y) {
    const i32 top = 2 * static_cast<i32>(y) - 1;
    if (next_row_ != top + 2) next_row_ = top;
    for (; next_row_ < top + 4; ++next_row_) load_centred(next_row_, source_[(next_row_ + 4) % 4]);
    const u32 count = stretch_.count;
    for (u32 x = 0; x < count; x += kCellLanes) {
      CellVector column[4];
      UNROLL_FULLY
      for (u32 i = 0; i < 4; ++i) column[i] = load_cells(source_[(top + i) % 4] + x);
      store_cells(down_column(column, kLowTaps), low_ + x);
      store_cells(down_column(column, kHighTaps), high_ + x);
    }
  }

  HWY_NOINLINE void store_approximation(f32* plane, Tile tile, u32 y) const {
    f32* const row = plane + std::size_t{y} * args_.approximation.stride + tile.x;
    for (u32 x = 0; x < tile.width; x += kLanes) {
      store(from_bits(along_row(low_, x + 1, kLowTaps)), row + x);
    }
  }

  LANE_METHOD AdmCoefficients details(u32 x, WaveletStep /*step*/) const {
    return {along_row(high_, x, kLowTaps), along_row(low_, x, kHighTaps),
            along_row(high_, x, kHighTaps)};
  }

 private:
  using Taps = std::array<i32, 4>;
  static constexpr Taps kLowTaps = {15826, 27411, 7345, -4240};
  static constexpr Taps kHighTaps = {-4240, -7345, 27411, -15826};

  LANE_METHOD void load_centred(i32 y, Cell* to) const {
    const PlanePair& from = args_.from;
    const u8* row = row_of<u8>(from, plane_, mirror(y, from.height, stretch_.repeats));
    prefetch_below(from, row, stretch_);
    u8 spare[2 * kAdmRowWidth];
    const u8* bytes = bytes_of_stretch(row, from.width, stretch_, spare);
    const u32 count = stretch_.count;
    for (u32 x = 0; x < count; x += kCellLanes) {
      const auto samples = hn::LoadU(hn::Rebind<u8, Cells>(), bytes + x);
      store_cells(hn::Sub(hn::PromoteTo(Cells(), samples), all_cells(128)), to + x);
    }
  }

  // Each tap is split at its nearest multiple of 256. The sum of the remainders just fits.
  static LANE_METHOD CellVector down_column(const CellVector* column, const Taps& taps) {
    CellVector whole = all_cells(0);
    CellVector rest = all_cells(128);
    UNROLL_FULLY
    for (u32 i = 0; i < 4; ++i) {
      const i32 nearest = (taps[i] + 128) >> 8;
      whole = hn::Add(whole, hn::Mul(column[i], opaque(all_cells(nearest))));
      rest = hn::Add(rest, hn::Mul(column[i], opaque(all_cells(taps[i] - 256 * nearest))));
    }
    return hn::Add(whole, hn::ShiftRight<8>(rest));
  }

  static LANE_METHOD Int along_row(const Cell* row, u32 x, const Taps& taps) {
    return rounded_shift(int_add(weighted_pairs(row + 2 * x, taps[0], taps[1]),
                                 weighted_pairs(row + 2 * x + 2, taps[2], taps[3])),
                         16);
  }

  HWY_ALIGN_MAX Cell source_[4][2 * kAdmRowWidth];
  HWY_ALIGN_MAX Cell low_[2 * kAdmRowWidth];
  HWY_ALIGN_MAX Cell high_[2 * kAdmRowWidth];
  const kernels::WaveletArgs& args_;
  kernels::ConstBytePtr plane_;
  Stretch stretch_;
  i32 next_row_ = -4;
};
