// Part of tiles.cpp: SSIM and VIF, from the samples to the sums without leaving the cache.
//
// Both passes make four results from one set of registers. For that, a row is kept as four phases:
// columns 0, 4, 8..., then 1, 5, 9... and so on. Neighbours then share a lane, and the horizontal
// pass needs 20 loads for four results where it would need 68, nearly all across cache lines.

#include "apps/quality/math/windows-inl.h"

constexpr u32 kBlock = 4;
constexpr u32 kPhaseLength = (kWindowTileWidth + kRowFloats) / kBlock;
// An odd number of cache lines, so that a column does not crowd a few cache sets.
constexpr u32 kWindowStride = kBlock * kPhaseLength + kRowFloats;
static_assert(kPhaseLength % kRowFloats == 0 && kBlock == kVifRun);

struct InRegisters {
  LANE_METHOD Real operator()(u32 i) const { return first[i]; }
  const Real* first;
};

struct AlongPhases {
  LANE_METHOD Real operator()(u32 i) const {
    return load(entry + (phase + i) % kBlock * kPhaseLength + (phase + i) / kBlock);
  }
  const f32* entry;
  u32 phase;
};

// A row's windows come in vectors, numbered so that four in turn cover a run of columns.
constexpr u32 kWindowVectors = kBlock * kPhaseLength / kLanes;

constexpr u32 window_vectors(u32 width) {
  return whole_vectors((width + kBlock - 1) / kBlock) / kLanes * kBlock;
}

LANE_FUNCTION hn::Mask<Ints> windows_before(u32 vector, u32 width) {
  return lanes_before(vector / kBlock * kLanes, (width + kBlock - 1 - vector % kBlock) / kBlock);
}

// What a filter sums, which decides how its work is shared among the processor's units.
enum class Terms { Exact, Products, Loaded };

// Four results of `apply_filter`, a tap at a time, so that each input is fetched once and only
// eight are held at once.
template <u32 kTaps, u32 kRadius, Terms kTerms, class At>
LANE_FUNCTION std::array<Real, kBlock> filter_four(const At& at) {
  std::array<Real, kBlock> sums;
  UNROLL_FULLY
  for (u32 done = 0; done <= kRadius; ++done) {
    const u32 k = kRadius - done;
    const Real tap = kernels::filter_tap(kTaps, k);
    UNROLL_FULLY
    for (u32 i = 0; i < kBlock; ++i) {
      const bool has_idle_multiplier = i == 0 || (kTerms == Terms::Loaded && i == 2);
      const Real before = at(i + kRadius - k);
      const Real after = at(i + kRadius + k);
      const Real pair = k == 0 ? before
                        : has_idle_multiplier && kTerms != Terms::Exact
                            ? add_on_multiplier(before, after)
                            : add(before, after);
      sums[i] = done == 0                ? mul(pair, tap)
                : kTerms == Terms::Exact ? exact_mul_add(pair, tap, sums[i])
                                         : mul_add(pair, tap, sums[i]);
      finish_here(sums[i]);
    }
  }
  return sums;
}

template <class At>
struct Products {
  LANE_METHOD Real operator()(u32 i) const { return mul(first(i), second(i)); }
  At first;
  At second;
};

// With `kHasKeptMoments`, the reference's mean and mean square are given, not filtered.
template <u32 kTaps, u32 kRadius, bool kHasKeptMoments = false>
class WindowTile {
 public:
  // The first window starts `inset` samples above and left of the tile.
  WindowTile(const PlanePair& planes, Tile tile, u32 inset)
      : planes_(planes),
        next_row_(static_cast<i32>(tile.y - inset)),
        vectors_(window_vectors(tile.width)),
        stretch_{static_cast<i32>(tile.x - inset),
                 window_vectors(tile.width + 2 * kRadius) * kLanes, kernels::kRepeatNeither} {
    for (u32 i = 1; i < kBlocksKept; ++i) load_block();
  }

  // Filters the columns for the next four rows.
  HWY_NOINLINE void vertical_pass(Rounding rounding) {
    load_block();
    const auto blocks = blocks_.rows();
    const u32 entries = stretch_.count / kBlock;
    for (u32 phase = 0; phase < kBlock; ++phase) {
      for (u32 x = phase * kPhaseLength; x < phase * kPhaseLength + entries; x += kLanes) {
        const DownBlocks xs{blocks.data(), x};
        const DownBlocks ys{blocks.data(), x + kWindowStride};
        filter_plane(xs, x, 0);
        filter_plane(ys, x, 1);
        filter_block<Terms::Products>(Products<DownBlocks>{xs, ys}, x, 4);
        if constexpr (kTaps != kernels::kSsimFilter) round_means(x, rounding);
        if constexpr (kHasExactVariance) filter_exact_squares(xs, x);
      }
    }
  }

  // `kept` and `to_keep` are a row of the reference's moments, or null.
  HWY_NOINLINE void horizontal_pass(u32 row, WindowSpreads* spreads, const f32* kept = nullptr,
                                    f32* to_keep = nullptr) const {
    for (u32 vector = 0; vector < vectors_; vector += kBlock) {
      std::array<Real, kBlock> moments[5];
      const auto place = [&](u32 moment, u32 i) {
        return (2 * (vector + i) + moment / 2) * kLanes;
      };
      for (u32 moment = 0; moment < 5; ++moment) {
        if (kHasKeptMoments && (moment == 0 || moment == 2)) {
          for (u32 i = 0; i < kBlock; ++i) moments[moment][i] = load(kept + place(moment, i));
          continue;
        }
        moments[moment] = filter_four<kTaps, kRadius, Terms::Loaded>(
            AlongPhases{columns_[row][moment] + vector / kBlock * kLanes, 0});
      }
      for (u32 i = 0; !kHasKeptMoments && to_keep != nullptr && i < kBlock; ++i) {
        store(moments[0][i], to_keep + place(0, i));
        store(moments[2][i], to_keep + place(2, i));
      }
      for (u32 i = 0; i < kBlock; ++i) {
        spreads[vector + i] =
            spreads_of({moments[0][i], moments[1][i], moments[2][i], moments[3][i], moments[4][i]});
      }
    }
  }

  LANE_METHOD Real deciding_variance(u32 row, u32 vector, const WindowSpreads& spreads) const {
    if constexpr (!kHasExactVariance) return spreads.variance_x;
    const u32 entry = vector / kBlock * kLanes;
    const AlongPhases means{columns_[row][0] + entry, vector % kBlock};
    const AlongPhases squares{columns_[row][kPlanes - 1] + entry, vector % kBlock};
    SplitSum sum = no_terms();
    UNROLL_FULLY
    for (u32 i = 0; i <= 2 * kRadius; ++i) sum = add_split_term(sum, bits_of(squares(i)), kTaps, i);
    return exact_variance(split_mean(sum), fixed_point_filter<kTaps, kRadius>(means));
  }

 private:
  static constexpr u32 kSpan = kBlock + 2 * kRadius;
  static constexpr u32 kBlocksKept = (kSpan + kBlock - 1) / kBlock;
  // Until they are rounded, the means are then held as the bits of their sums.
  static constexpr bool kHasExactMeans = kTaps != 0 && kTaps < kernels::kVifScales;
  static constexpr bool kHasExactVariance = kHasExactMeans && kTaps >= kFirstExactVifScale;
  static constexpr u32 kPlanes = kHasExactVariance ? 6 : 5;

  // A block holds four rows of the reference, each followed by the distorted one's.
  struct DownBlocks {
    LANE_METHOD Real operator()(u32 i) const {
      return load(blocks[i / kBlock] + i % kBlock * 2 * kWindowStride + x);
    }
    const f32* const* blocks;
    std::size_t x;
  };

  void load_block() {
    f32* to = blocks_.slide();
    for (u32 row = 0; row < kBlock; ++row, ++next_row_, to += 2 * kWindowStride) {
      load_phases<kPhaseLength>(planes_, planes_.reference, next_row_, stretch_, to);
      load_phases<kPhaseLength>(planes_, planes_.distorted, next_row_, stretch_,
                                to + kWindowStride);
    }
  }

  template <Terms kTerms, class At>
  LANE_METHOD void filter_block(const At& at, u32 x, u32 moment) {
    const auto sums = filter_four<kTaps, kRadius, kTerms>(at);
    UNROLL_FULLY
    for (u32 i = 0; i < kBlock; ++i) store(sums[i], columns_[i][moment] + x);
    // Otherwise the compiler keeps the samples for the next moment, and spills them.
    HWY_FENCE;
  }

  LANE_METHOD void filter_plane(DownBlocks samples, u32 x, u32 plane) {
    if constexpr (kHasExactMeans) {
      Real column[kSpan];
      UNROLL_FULLY
      for (u32 i = 0; i < kSpan; ++i) column[i] = samples(i);
      UNROLL_FULLY
      for (u32 i = 0; i < kBlock; ++i) {
        const Int sum = fixed_point_filter<kTaps, kRadius>(InRegisters{column + i});
        store(from_bits(sum), columns_[i][plane] + x);
      }
    } else if (kTaps == 0 && planes_.depth == 8) {
      filter_block<Terms::Exact>(samples, x, plane);
    } else {
      filter_block<Terms::Loaded>(samples, x, plane);
    }
    if (kHasKeptMoments && plane == 0) return;
    filter_block<Terms::Products>(Products<DownBlocks>{samples, samples}, x, 2 + plane);
  }

  LANE_METHOD void round_means(u32 x, Rounding rounding) {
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

  LANE_METHOD void filter_exact_squares(DownBlocks samples, u32 x) {
    for (u32 row = 0; row < kBlock; ++row) {
      SplitSum sum = no_terms();
      UNROLL_FULLY
      for (u32 i = 0; i <= 2 * kRadius; ++i) {
        sum = add_split_term(sum, uncentred_square(samples(row + i)), kTaps, i);
      }
      store(from_bits(split_mean(sum)), columns_[row][kPlanes - 1] + x);
    }
  }

  SlidingRows<kBlocksKept, kBlock * 2 * kWindowStride> blocks_;
  // Zeroed, since the lanes past a tile's edge read beyond what is filled.
  HWY_ALIGN_MAX f32 columns_[kBlock][kPlanes][kWindowStride] = {};
  const PlanePair& planes_;
  i32 next_row_;
  u32 vectors_;
  Stretch stretch_;
};

// Each row takes several short loops, since the processor cannot overlap the rounds of a long one.
static HWY_NOINLINE void run(const kernels::SsimArgs& args, Tile tile) {
  const u32 vectors = window_vectors(tile.width);
  WindowTile<kernels::kSsimFilter, kernels::kSsimRadius> windows(args.planes, tile, 0);
  WindowSpreads spreads[kWindowVectors];
  Real deviations[kWindowVectors];
  TileSums<kernels::kSsimTotals> sums;
  for (u32 row = 0; row < tile.height; ++row) {
    if (row % kBlock == 0) windows.vertical_pass({});
    windows.horizontal_pass(row % kBlock, spreads);
    for (u32 i = 0; i < vectors; ++i) deviations[i] = deviations_product(spreads[i]);
    for (u32 i = 0; i < vectors; ++i) {
      const SsimLosses losses = ssim_losses(spreads[i], deviations[i]);
      const auto counted = windows_before(i, tile.width);
      sums.add(0, counted, losses.luminance);
      sums.add(1, counted, losses.contrast);
      sums.add(2, counted, losses.structure);
      sums.add(3, counted, losses.product);
    }
    sums.end_row();
  }
  sums.publish(args.totals);
}

template <bool kIsWhole, class Windows>
LANE_FUNCTION VifFactors run_of_windows(const Windows& windows, const WindowSpreads* spreads,
                                        u32 row, u32 first, u32 width, f32 gain_limit) {
  VifFactors run = no_windows();
  UNROLL_FULLY
  for (u32 i = 0; i < kVifRun; ++i) {
    const WindowSpreads& window = spreads[first + i];
    const VifFactors factors =
        vif_factors(window, windows.deciding_variance(row, first + i, window), gain_limit);
    if constexpr (kIsWhole) {
      run = i == 0 ? factors : joined(run, factors);
    } else {
      run = join_window(run, factors, hn::RebindMask(Reals(), windows_before(first + i, width)));
    }
  }
  return run;
}

template <u32 kScale, bool kHasKeptMoments>
static HWY_NOINLINE void run_vif(const kernels::VifArgs& args, Tile tile) {
  constexpr u32 kRadius = 8 >> kScale;
  const u32 vectors = window_vectors(tile.width);
  const f32 gain_limit = args.gain_limit;
  WindowTile<kScale, kRadius, kHasKeptMoments> windows(args.planes, tile, kRadius);
  WindowSpreads spreads[kWindowVectors];
  const f32* kept = args.kept_moments.get();
  f32* to_keep = args.moments_to_keep.get();
  VifFactors runs[kWindowVectors / kVifRun];
  TileSums<kernels::kVifTotals> sums;
  for (u32 row = 0; row < tile.height; ++row) {
    if (row % kBlock == 0) windows.vertical_pass(args.rounding);
    const std::size_t at =
        (std::size_t{tile.x / kWindowTileWidth} * args.planes.height + tile.y + row) *
        kKeptMomentsARow;
    windows.horizontal_pass(row % kBlock, spreads, kept != nullptr ? kept + at : nullptr,
                            to_keep != nullptr ? to_keep + at : nullptr);
    for (u32 first = 0; first < vectors; first += kVifRun) {
      const bool is_whole = (first + kVifRun) * kLanes <= tile.width;
      runs[first / kVifRun] = is_whole ? run_of_windows<true>(windows, spreads, row % kBlock, first,
                                                              tile.width, gain_limit)
                                       : run_of_windows<false>(windows, spreads, row % kBlock,
                                                               first, tile.width, gain_limit);
    }
    for (u32 first = 0; first < vectors; first += kVifRun) {
      const VifTerms terms = vif_terms(runs[first / kVifRun]);
      const auto counted = windows_before(first, tile.width);
      sums.add(0, counted, terms.numerator);
      sums.add(1, counted, terms.denominator);
      sums.add(2, counted, terms.flat_variance);
    }
    sums.end_row();
  }
  sums.publish(args.totals);
}

static void run(const kernels::VifArgs& args, Tile tile) {
  constexpr std::array kByScale = {run_vif<0, false>, run_vif<1, false>, run_vif<2, false>,
                                   run_vif<3, false>};
  constexpr std::array kWithKeptMoments = {run_vif<0, true>, run_vif<1, true>, run_vif<2, true>,
                                           run_vif<3, true>};
  (args.kept_moments.address != 0 ? kWithKeptMoments : kByScale).at(args.scale)(args, tile);
}
