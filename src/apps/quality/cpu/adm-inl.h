// Part of tiles.cpp: one level of ADM, a row at a time, so that only the approximation is
// ever stored. A row's column 0 lies one left of the tile, for the masking's neighbours.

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

class WaveletRows {
 public:
  WaveletRows(const kernels::WaveletArgs& args, kernels::ConstBytePtr plane, Tile tile)
      : args_(args),
        plane_(plane),
        stretch_{2 * static_cast<i32>(tile.x) - 3,
                 2 * (whole_vectors(whole_vectors(tile.width) + 2) + kLanes),
                 kernels::kRepeatLast} {}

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

struct DecoupledRow {
  HWY_ALIGN_MAX f32 parts[9][kAdmRowWidth];      // By band: reference, restored, additive.
  HWY_ALIGN_MAX f32 band_sums[2][kAdmRowWidth];  // Restored, additive.
};

LANE_FUNCTION void store_bands(AdmBands bands, f32 (*rows)[kAdmRowWidth], u32 x) {
  store(bands.horizontal, rows[0] + x);
  store(bands.vertical, rows[1] + x);
  store(bands.diagonal, rows[2] + x);
}

// The columns of a tile that lie inside the border.
struct CountedColumns {
  u32 begin;
  u32 end;
  u32 first_vector() const { return begin / kLanes * kLanes; }
};

static HWY_NOINLINE void decouple_row(const AdmLevelArgs& args, Tile tile, CountedColumns columns,
                                      const WaveletRows& reference, const WaveletRows& distorted,
                                      DecoupledRow& row) {
  const WaveletStep step = args.wavelet.along_rows;
  const AdmWeights weights = args.decouple.weights;
  for (u32 x = columns.first_vector(); x < whole_vectors(columns.end) + 2; x += kLanes) {
    const AdmParts parts =
        decouple(reference.details(x, step), distorted.details(x, step), weights);
    store_bands(parts.reference, row.parts, x);
    store_bands(parts.restored, row.parts + 3, x);
    store_bands(parts.additive, row.parts + 6, x);
    store(band_sum(parts.restored), row.band_sums[0] + x);
    store(band_sum(parts.additive), row.band_sums[1] + x);
  }
  if (args.decouple.border_x != 0) return;
  // Only a band of under 15 columns has no border, so this tile is all of it.
  for (f32* sums : row.band_sums) {
    sums[0] = sums[2];
    sums[tile.width + 1] = sums[tile.width];
  }
}

LANE_FUNCTION Real sum_along_row(const f32* left) {
  return add_three(load(left), load(left + 1), load(left + 2));
}

LANE_FUNCTION Real threshold_from(const DecoupledRow* const* rows, u32 part, u32 x) {
  return masking_threshold(
      sum_along_row(rows[0]->band_sums[part] + x), sum_along_row(rows[1]->band_sums[part] + x),
      sum_along_row(rows[2]->band_sums[part] + x), load(rows[1]->band_sums[part] + x + 1));
}

// One part at a time, so that its sums stay in registers.
LANE_FUNCTION void mask_row(const DecoupledRow* const* rows, CountedColumns columns,
                            AdmWeights weights, TileSums<kernels::kAdmTotals>& sums) {
  const auto& parts = rows[1]->parts;
  UNROLL_FULLY
  for (u32 part = 0; part < 3; ++part) {
    for (u32 x = columns.first_vector(); x < columns.end; x += kLanes) {
      const auto counted = hn::AndNot(lanes_before(x, columns.begin), lanes_before(x, columns.end));
      const Real threshold = part == 0 ? 0.0f : threshold_from(rows, 2 - part, x);
      UNROLL_FULLY
      for (u32 band = 0; band < 3; ++band) {
        const Real value = load(parts[3 * part + band] + x + 1);
        const WideValue cubed = part == 0 ? reference_cube(value, band, weights)
                                          : masked_cube(value, threshold, weights);
        sums.add(2 * (3 * part + band), counted, cubed);
        if (part == 0) sums.add(kernels::kAdmFinerTotal + band, counted, cubed.finer);
      }
    }
  }
  sums.end_row();
}

static HWY_NOINLINE void run(const AdmLevelArgs& args, Tile tile) {
  const kernels::DecoupleArgs& bands = args.decouple;
  const u32 right = tile.x + tile.width;
  const u32 bottom = tile.y + tile.height;
  const CountedColumns columns{std::clamp(bands.border_x, tile.x, right) - tile.x,
                               std::clamp(bands.width - bands.border_x, tile.x, right) - tile.x};
  const u32 first_counted = std::max(bands.border_y, tile.y);
  const u32 end_counted = std::min(bands.height - bands.border_y, bottom);
  const bool counts = columns.begin < columns.end && first_counted < end_counted;

  WaveletRows reference(args.wavelet, args.wavelet.from.reference, tile);
  WaveletRows distorted(args.wavelet, args.wavelet.from.distorted, tile);
  DecoupledRow latest[3];
  TileSums<kernels::kAdmTotals> sums;
  for (u32 y = std::max(tile.y, 1u) - 1; y <= bottom; ++y) {
    const bool masks = counts && y + 1 >= first_counted && y <= end_counted;
    const bool is_own = y >= tile.y && y < bottom;
    if (y < bands.height && (masks || is_own)) {
      reference.transform_columns(y);
      distorted.transform_columns(y);
      if (masks) decouple_row(args, tile, columns, reference, distorted, latest[y % 3]);
    }
    if (is_own) {
      reference.store_approximation(args.wavelet.approximation.reference.get(), tile, y);
      distorted.store_approximation(args.wavelet.approximation.distorted.get(), tile, y);
    }
    if (masks && y > first_counted) {
      const DecoupledRow* rows[3];
      for (u32 i = 0; i < 3; ++i) {
        const auto row = static_cast<i32>(y + i - 2);
        rows[i] = &latest[mirror(row, bands.height, kernels::kRepeatLast) % 3];
      }
      mask_row(rows, columns, bands.weights, sums);
    }
  }
  sums.publish(bands.totals);
}
