// Part of tiles.cpp: one level of ADM, a row at a time, so that only the approximation is
// ever stored. A row's column 0 lies one left of the tile, for the masking's neighbours.

struct DecoupledRow {
  HWY_ALIGN_MAX f32 parts[9][kAdmRowWidth];      // By band: reference, restored, additive.
  HWY_ALIGN_MAX f32 band_sums[2][kAdmRowWidth];  // Restored, additive.
  HWY_ALIGN_MAX f32 sums_of_three[2][kAdmRowWidth];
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

template <class Rows>
static HWY_NOINLINE void decouple_row(const AdmLevelArgs& args, Tile tile, CountedColumns columns,
                                      const Rows& reference, const Rows& distorted,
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
  for (u32 part = 0; part < 2; ++part) {
    f32* const sums = row.band_sums[part];
    // Only a band of under 15 columns has no border, so this tile is all of it.
    if (args.decouple.border_x == 0) {
      sums[0] = sums[2];
      sums[tile.width + 1] = sums[tile.width];
    }
    for (u32 x = columns.first_vector(); x < columns.end; x += kLanes) {
      store(add_three(load(sums + x), load(sums + x + 1), load(sums + x + 2)),
            row.sums_of_three[part] + x);
    }
  }
}

LANE_FUNCTION Real threshold_from(const DecoupledRow* const* rows, u32 part, u32 x) {
  return masking_threshold(
      load(rows[0]->sums_of_three[part] + x), load(rows[1]->sums_of_three[part] + x),
      load(rows[2]->sums_of_three[part] + x), load(rows[1]->band_sums[part] + x + 1));
}

// The sums of `widen` along a row, in fewer operations. Each rounding leaves its integer in the low
// bits of a float, and the high bits are taken from the sums once.
template <bool kHasFiner>
LANE_FUNCTION WideValue sum_widened(const f32* values, u32 count) {
  constexpr f32 kMagic = 12582912;
  const auto excess = static_cast<i32>(0 - count / kLanes * std::bit_cast<u32>(kMagic));
  WideValue sums{excess, excess, excess};
  for (u32 x = 0; x < count; x += kLanes) {
    const Real whole = add(load(values + x), kMagic);
    const Real fraction = sub(load(values + x), sub(whole, kMagic));
    const Real rest = exact_mul_add(fraction, kWideUnits, kMagic);
    sums.whole = int_add(sums.whole, bits_of(whole));
    sums.rest = int_add(sums.rest, bits_of(rest));
    if constexpr (kHasFiner) {
      const Real finer = exact_mul_add(fraction, kWideUnits, sub(kMagic, rest));
      sums.finer = int_add(sums.finer, bits_of(exact_mul_add(finer, kWideUnits, kMagic)));
    }
  }
  return sums;
}

// It takes many short loops, since the processor cannot overlap the rounds of a long one.
static HWY_NOINLINE void mask_row(const DecoupledRow* const* rows, CountedColumns columns,
                                  AdmWeights weights, TileSums<kernels::kAdmTotals>& sums) {
  const u32 first = columns.first_vector();
  const u32 count = whole_vectors(columns.end) - first;
  const auto all = lanes_before(0, kLanes);
  const auto in_first = hn::RebindMask(Reals(), hn::Not(lanes_before(first, columns.begin)));
  const auto in_last = hn::RebindMask(Reals(), lanes_before(first + count - kLanes, columns.end));
  HWY_ALIGN f32 thresholds[kAdmRowWidth];
  HWY_ALIGN f32 cubes[3][kAdmRowWidth];
  UNROLL_FULLY
  for (u32 part = 0; part < 3; ++part) {
    for (u32 x = 0; part != 0 && x < count; x += kLanes) {
      store(threshold_from(rows, 2 - part, first + x), thresholds + x);
    }
    for (u32 x = 0; x < count; x += kLanes) {
      UNROLL_FULLY
      for (u32 band = 0; band < 3; ++band) {
        const Real value = load(rows[1]->parts[3 * part + band] + first + x + 1);
        store(part == 0 ? reference_cube(value, band, weights)
                        : masked_cube(value, load(thresholds + x), weights),
              cubes[band] + x);
      }
    }
    for (u32 band = 0; band < 3; ++band) {
      f32* const last = cubes[band] + count - kLanes;
      store(pick(in_first, load(cubes[band]), 0.0f), cubes[band]);
      store(pick(in_last, load(last), 0.0f), last);
      const WideValue sum = part == 0 ? sum_widened<true>(cubes[band], count)
                                      : sum_widened<false>(cubes[band], count);
      sums.add(2 * (3 * part + band), all, sum);
      if (part == 0) sums.add(kernels::kAdmFinerTotal + band, all, sum.finer);
    }
  }
  sums.end_row();
}

template <class Rows>
static HWY_NOINLINE void run_level(const AdmLevelArgs& args, Tile tile) {
  const kernels::DecoupleArgs& bands = args.decouple;
  const u32 right = tile.x + tile.width;
  const u32 bottom = tile.y + tile.height;
  const CountedColumns columns{std::clamp(bands.border_x, tile.x, right) - tile.x,
                               std::clamp(bands.width - bands.border_x, tile.x, right) - tile.x};
  const u32 first_counted = std::max(bands.border_y, tile.y);
  const u32 end_counted = std::min(bands.height - bands.border_y, bottom);
  const bool counts = columns.begin < columns.end && first_counted < end_counted;

  f32* const reference_plane = args.wavelet.approximation.reference.get();
  Rows reference(args.wavelet, args.wavelet.from.reference, tile);
  Rows distorted(args.wavelet, args.wavelet.from.distorted, tile);
  DecoupledRow latest[3];
  TileSums<kernels::kAdmTotals> sums;
  for (u32 y = std::max(tile.y, 1u) - 1; y <= bottom; ++y) {
    const bool masks = counts && y + 1 >= first_counted && y <= end_counted;
    const bool is_own = y >= tile.y && y < bottom;
    if (y < bands.height && (masks || is_own)) {
      if (masks || reference_plane != nullptr) reference.transform_columns(y);
      distorted.transform_columns(y);
      if (masks) decouple_row(args, tile, columns, reference, distorted, latest[y % 3]);
    }
    if (is_own) {
      if (reference_plane != nullptr) reference.store_approximation(reference_plane, tile, y);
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

static void run(const AdmLevelArgs& args, Tile tile) {
  (args.wavelet.from.depth == 8 ? run_level<ByteWaveletRows> : run_level<WaveletRows>)(args, tile);
}
