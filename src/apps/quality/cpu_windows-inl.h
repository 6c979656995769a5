// Part of cpu_tiles.cpp: SSIM and VIF, from the samples to the sums without leaving the cache.

#include "apps/quality/math/windows-inl.h"

// The rows that the vertical pass makes at once, from one set of registers.
constexpr u32 kBlockRows = 4;
// An odd number of cache lines, so that a column does not crowd a few cache sets.
constexpr u32 kWindowStride = kWindowTileWidth + 2 * kRowFloats;

struct InRegisters {
  HWY_INLINE Real operator()(u32 i) const { return first[i]; }
  const Real* first;
};

template <u32 kTaps, u32 kRadius>
class WindowTile {
 public:
  // The first window starts `inset` samples above and left of the tile.
  WindowTile(const PlanePair& planes, Tile tile, u32 inset)
      : planes_(planes),
        top_(static_cast<i32>(tile.y - inset)),
        stretch_{static_cast<i32>(tile.x - inset),
                 whole_vectors(whole_vectors(tile.width) + 2 * kRadius), kernels::kRepeatNeither} {}

  // Filters the columns for the block of rows from `row` on. Blocks must come in order.
  HWY_NOINLINE void vertical_pass(u32 row, Rounding rounding) {
    for (; loaded_ < row + kSpan; ++loaded_) {
      const i32 y = top_ + static_cast<i32>(loaded_);
      load_row(planes_, planes_.reference, y, stretch_, x_rows_.slide());
      load_row(planes_, planes_.distorted, y, stretch_, y_rows_.slide());
    }
    const auto x_rows = x_rows_.rows();
    const auto y_rows = y_rows_.rows();
    const u32 count = stretch_.count;
    for (u32 x = 0; x < count; x += kLanes) {
      filter_plane(x_rows.data(), x, 0);
      filter_plane(y_rows.data(), x, 1);
      Real products[kSpan];
      UNROLL_FULLY
      for (u32 i = 0; i < kSpan; ++i) {
        products[i] = mul(load(x_rows[i] + x), load(y_rows[i] + x));
      }
      filter_block(products, x, 4);
      if constexpr (kTaps != kernels::kSsimFilter) round_means(x, rounding);
      if constexpr (kHasExactVariance) filter_exact_squares(x_rows.data(), x);
    }
  }

  HWY_INLINE WindowMoments horizontal_pass(u32 row_in_block, u32 x) const {
    Real moments[5];
    UNROLL_FULLY
    for (u32 i = 0; i < 5; ++i) {
      moments[i] = apply_filter<kTaps, kRadius>(AlongRow{columns_[row_in_block][i] + x});
    }
    return {moments[0], moments[1], moments[2], moments[3], moments[4]};
  }

  HWY_INLINE Real deciding_variance(u32 row_in_block, u32 x, const WindowSpreads& spreads) const {
    if constexpr (!kHasExactVariance) return spreads.variance_x;
    const auto& row = columns_[row_in_block];
    SplitSum squares = no_terms();
    UNROLL_FULLY
    for (u32 i = 0; i <= 2 * kRadius; ++i) {
      squares = add_split_term(squares, bits_of(load(row[kPlanes - 1] + x + i)), kTaps, i);
    }
    return exact_variance(split_mean(squares),
                          fixed_point_filter<kTaps, kRadius>(AlongRow{row[0] + x}));
  }

 private:
  static constexpr u32 kSpan = kBlockRows + 2 * kRadius;
  // Until they are rounded, the means are then held as the bits of their sums.
  static constexpr bool kHasExactMeans = kTaps != 0 && kTaps < kernels::kVifScales;

  static constexpr bool kHasExactVariance = kHasExactMeans && kTaps >= kFirstExactVifScale;
  static constexpr u32 kPlanes = kHasExactVariance ? 6 : 5;

  HWY_INLINE void filter_exact_squares(const f32* const* rows, u32 x) {
    for (u32 row = 0; row < kBlockRows; ++row) {
      SplitSum sum = no_terms();
      UNROLL_FULLY
      for (u32 i = 0; i <= 2 * kRadius; ++i) {
        sum = add_split_term(sum, uncentred_square(load(rows[row + i] + x)), kTaps, i);
      }
      store(from_bits(split_mean(sum)), columns_[row][kPlanes - 1] + x);
    }
  }

  HWY_INLINE void filter_block(const Real* column, u32 x, u32 moment) {
    UNROLL_FULLY
    for (u32 i = 0; i < kBlockRows; ++i) {
      store(apply_filter<kTaps, kRadius>(InRegisters{column + i}), columns_[i][moment] + x);
    }
  }

  HWY_INLINE void filter_plane(const f32* const* rows, u32 x, u32 plane) {
    Real column[kSpan];
    UNROLL_FULLY
    for (u32 i = 0; i < kSpan; ++i) column[i] = load(rows[i] + x);
    if constexpr (kHasExactMeans) {
      UNROLL_FULLY
      for (u32 i = 0; i < kBlockRows; ++i) {
        const Int sum = fixed_point_filter<kTaps, kRadius>(InRegisters{column + i});
        store(from_bits(sum), columns_[i][plane] + x);
      }
    } else {
      filter_block(column, x, plane);
    }
    UNROLL_FULLY
    for (u32 i = 0; i < kSpan; ++i) column[i] = square(column[i]);
    filter_block(column, x, 2 + plane);
    // Otherwise the compiler keeps both planes for their product, and spills them.
    HWY_FENCE;
  }

  HWY_INLINE void round_means(u32 x, Rounding rounding) {
    for (auto& row : columns_) {
      WindowMoments m{load(row[0] + x), load(row[1] + x), load(row[2] + x), load(row[3] + x),
                      load(row[4] + x)};
      m = kHasExactMeans ? vif_exact_means(m, bits_of(m.x), bits_of(m.y))
                         : vif_round_means(m, rounding);
      store(m.x, row[0] + x);
      store(m.y, row[1] + x);
      store(m.xx, row[2] + x);
      store(m.yy, row[3] + x);
      store(m.xy, row[4] + x);
    }
  }

  SlidingRows<kSpan, kWindowStride> x_rows_;
  SlidingRows<kSpan, kWindowStride> y_rows_;
  HWY_ALIGN_MAX f32 columns_[kBlockRows][kPlanes][kWindowStride];
  const PlanePair& planes_;
  i32 top_;
  Stretch stretch_;
  u32 loaded_ = 0;
};

// Each row takes several short loops, since the processor cannot overlap the rounds of a long one.
constexpr u32 kWindowVectors = kWindowTileWidth / kLanes;

static HWY_NOINLINE void run(const kernels::SsimArgs& args, Tile tile) {
  WindowTile<kernels::kSsimFilter, kernels::kSsimRadius> windows(args.planes, tile, 0);
  TileSums<kernels::kSsimTotals> sums;
  for (u32 row = 0; row < tile.height; ++row) {
    if (row % kBlockRows == 0) windows.vertical_pass(row, {});
    WindowSpreads spreads[kWindowVectors];
    Real deviations[kWindowVectors];
    for (u32 x = 0; x < tile.width; x += kLanes) {
      spreads[x / kLanes] = spreads_of(windows.horizontal_pass(row % kBlockRows, x));
    }
    for (u32 i = 0; i * kLanes < tile.width; ++i) deviations[i] = deviations_product(spreads[i]);
    for (u32 x = 0; x < tile.width; x += kLanes) {
      const SsimLosses losses = ssim_losses(spreads[x / kLanes], deviations[x / kLanes]);
      const auto counted = lanes_before(x, tile.width);
      sums.add(0, counted, losses.luminance);
      sums.add(1, counted, losses.contrast);
      sums.add(2, counted, losses.structure);
      sums.add(3, counted, losses.product);
    }
    sums.end_row();
  }
  sums.publish(args.totals);
}

template <u32 kScale>
static HWY_NOINLINE void run_vif(const kernels::VifArgs& args, Tile tile) {
  constexpr u32 kRadius = 8 >> kScale;
  const f32 gain_limit = args.gain_limit;
  WindowTile<kScale, kRadius> windows(args.planes, tile, kRadius);
  TileSums<kernels::kVifTotals> sums;
  for (u32 row = 0; row < tile.height; ++row) {
    if (row % kBlockRows == 0) windows.vertical_pass(row, args.rounding);
    WindowSpreads spreads[kWindowVectors];
    for (u32 x = 0; x < tile.width; x += kLanes) {
      spreads[x / kLanes] = spreads_of(windows.horizontal_pass(row % kBlockRows, x));
    }
    for (u32 x = 0; x < tile.width; x += kLanes) {
      const WindowSpreads& window = spreads[x / kLanes];
      const VifTerms terms =
          vif_terms(window, windows.deciding_variance(row % kBlockRows, x, window), gain_limit);
      const auto counted = lanes_before(x, tile.width);
      sums.add(0, counted, terms.numerator);
      sums.add(1, counted, terms.denominator);
      sums.add(2, counted, terms.flat_variance);
    }
    sums.end_row();
  }
  sums.publish(args.totals);
}

static void run(const kernels::VifArgs& args, Tile tile) {
  constexpr std::array kByScale = {run_vif<0>, run_vif<1>, run_vif<2>, run_vif<3>};
  kByScale.at(args.scale)(args, tile);
}
