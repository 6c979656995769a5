// Part of tiles.cpp: motion, and the passes that shrink a plane.

template <class Sample>
struct FetchDifferences {
  template <class D>
  LANE_METHOD hn::Vec<D> operator()(D d, std::size_t column) const {
    const hn::RebindToSigned<D> ints;
    const auto difference = hn::ConvertTo(d, hn::Sub(load_integers(ints, earlier + column, depth),
                                                     load_integers(ints, later + column, depth)));
    return sizeof(Sample) == 1 ? difference : hn::Mul(difference, hn::Set(d, scale));
  }

  const Sample* earlier;
  const Sample* later;
  u32 depth;
  f32 scale;
};

template <class Sample>
static HWY_NOINLINE void run_motion(const kernels::MotionArgs& args, Tile tile) {
  constexpr u32 kRadius = kernels::kMotionRadius;
  constexpr u32 kWidth = kBlurTileWidth + kRowFloats;
  const Rounding rounding = args.rounding;
  const Stretch stretch{static_cast<i32>(tile.x - kRadius),
                        whole_vectors(whole_vectors(tile.width) + 2 * kRadius),
                        kernels::kRepeatNeither};
  SlidingRows<2 * kRadius + 1, kWidth> differences;
  HWY_ALIGN f32 row[kWidth];
  TileSums<kernels::kMotionTotals> sums;
  for (u32 loaded = 0; loaded < tile.height + 2 * kRadius; ++loaded) {
    const PlanePair& frames = args.frames;
    const u32 y =
        mirror(static_cast<i32>(tile.y + loaded - kRadius), frames.height, stretch.repeats);
    const FetchDifferences<Sample> fetch{row_of<Sample>(frames, frames.reference, y),
                                         row_of<Sample>(frames, frames.distorted, y), frames.depth,
                                         frames.scale};
    prefetch_below(frames, fetch.earlier, stretch);
    prefetch_below(frames, fetch.later, stretch);
    fill_stretch(stretch, frames.width, fetch, differences.slide());
    if (loaded < 2 * kRadius) continue;
    const auto rows = differences.rows();
    for (u32 x = 0; x < stretch.count; x += kLanes) {
      const DownRows column{rows.data(), x};
      const Real blurred = sizeof(Sample) == 1
                               ? exact_filter<kernels::kMotionFilter, kRadius>(column)
                               : apply_filter<kernels::kMotionFilter, kRadius>(column);
      store(round_with(blurred, rounding), row + x);
    }
    for (u32 x = 0; x < tile.width; x += kLanes) {
      const Real blurred = apply_filter<kernels::kMotionFilter, kRadius>(AlongRow{row + x});
      sums.add(0, lanes_before(x, tile.width),
               nearest_int(mul(magnitude(round_with(blurred, rounding)), kernels::kMotionUnits)));
    }
    sums.end_row();
  }
  sums.publish(args.totals);
}

static void run(const kernels::MotionArgs& args, Tile tile) {
  (args.frames.depth == 8 ? run_motion<u8> : run_motion<std::uint16_t>)(args, tile);
}

struct AlongSplitRow {
  LANE_METHOD Real operator()(u32 i) const { return load((i % 2 == 0 ? even : odd) + i / 2); }
  const f32* even;
  const f32* odd;
};

template <u32 kTaps, u32 kRadius, class At>
LANE_FUNCTION Real low_pass(const At& at) {
  if constexpr (kTaps < kernels::kVifScales) {
    return q8_mean(fixed_point_filter<kTaps, kRadius>(at));
  } else {
    return apply_filter<kTaps, kRadius>(at);
  }
}

template <u32 kTaps, u32 kRadius, bool kIsExact>
LANE_FUNCTION Real low_pass_down(DownRows column) {
  if constexpr (!kIsExact) return low_pass<kTaps, kRadius>(column);
  // To 8 bits after the point with halves going up, as `q8_mean` rounds.
  return round_with(exact_filter<kTaps, kRadius>(column), Rounding{0x1p-17f, 49152.0f});
}

template <u32 kTaps, u32 kRadius, bool kIsExact = false>
static HWY_NOINLINE void halve_plane(const kernels::HalveArgs& args, Tile tile,
                                     kernels::ConstBytePtr from, f32* to) {
  constexpr u32 kWidth = kBlurTileWidth + kRowFloats;
  const u32 pairs = whole_vectors(whole_vectors(tile.width) + kRadius);
  const Stretch stretch{static_cast<i32>(2 * tile.x - kRadius), 2 * pairs, args.repeats};
  SlidingRows<2 * kRadius + 1, 2 * kWidth> source;
  HWY_ALIGN f32 even[kWidth];
  HWY_ALIGN f32 odd[kWidth];
  auto next_row = static_cast<i32>(2 * tile.y - kRadius);
  for (u32 y = tile.y; y < tile.y + tile.height; ++y) {
    while (next_row <= static_cast<i32>(2 * y + kRadius)) {
      load_row(args.from, from, next_row++, stretch, source.slide());
    }
    const auto rows = source.rows();
    for (u32 x = 0; x < pairs; x += kLanes) {
      const Real first = low_pass_down<kTaps, kRadius, kIsExact>(DownRows{rows.data(), 2 * x});
      const Real second =
          low_pass_down<kTaps, kRadius, kIsExact>(DownRows{rows.data(), 2 * x + kLanes});
      store(evens(first, second), even + x);
      store(odds(first, second), odd + x);
    }
    f32* const results = to + std::size_t{y} * args.to.stride + tile.x;
    for (u32 x = 0; x < tile.width; x += kLanes) {
      store(low_pass<kTaps, kRadius>(AlongSplitRow{even + x, odd + x}), results + x);
    }
  }
}

static void run(const kernels::HalveArgs& args, Tile tile) {
  const auto halve = args.taps == 1
                         ? (args.from.depth == 8 ? halve_plane<1, 4, true> : halve_plane<1, 4>)
                     : args.taps == 2 ? halve_plane<2, 2>
                     : args.taps == 3 ? halve_plane<3, 1>
                                      : halve_plane<kernels::kMsSsimFilter, 4>;
  if (f32* const to = args.to.reference.get()) halve(args, tile, args.from.reference, to);
  halve(args, tile, args.from.distorted, args.to.distorted.get());
}

constexpr u32 kMaxBoxFactor = kBoxTileSamples / kRowFloats;

// Gives integer sums down the columns, in the bits of floats.
template <class Sample>
struct FetchColumnSums {
  template <class D>
  LANE_METHOD hn::Vec<D> operator()(D d, std::size_t column) const {
    const hn::RebindToSigned<D> ints;
    auto sums = load_integers(ints, rows[0] + column, depth);
    for (u32 i = 1; i < count; ++i) {
      sums = hn::Add(sums, load_integers(ints, rows[i] + column, depth));
    }
    return hn::BitCast(d, sums);
  }

  const Sample* const* rows;
  u32 count;
  u32 depth;
};

template <class Sample>
static HWY_NOINLINE void shrink_plane(const kernels::BoxShrinkArgs& args, Tile tile,
                                      kernels::ConstBytePtr from, f32* to) {
  const u32 factor = args.factor;
  const u32 outputs = whole_vectors(tile.width);
  const Stretch stretch{static_cast<i32>(tile.x * factor - factor / 2), outputs * factor,
                        kernels::kRepeatBoth, factor};
  HWY_ALIGN f32 sums[kBoxTileSamples];
  const Sample* rows[kMaxBoxFactor];
  for (u32 y = tile.y; y < tile.y + tile.height; ++y) {
    for (u32 i = 0; i < factor; ++i) {
      const auto row = static_cast<i32>(y * factor + i - factor / 2);
      rows[i] = row_of<Sample>(args.from, from, mirror(row, args.from.height, stretch.repeats));
    }
    fill_stretch(stretch, args.from.width, FetchColumnSums<Sample>{rows, factor, args.from.depth},
                 sums);

    // Neighbours are added in pairs while their number is even, and the rest are gathered.
    u32 terms = factor;
    for (; terms % 2 == 0; terms /= 2) {
      for (u32 x = 0; x < outputs * terms / 2; x += kLanes) {
        const Real first = load(sums + 2 * x);
        const Real second = load(sums + 2 * x + kLanes);
        const Int pairs = int_add(bits_of(evens(first, second)), bits_of(odds(first, second)));
        store(from_bits(pairs), sums + x);
      }
    }
    const Int starts = int_mul(hn::Iota(Ints(), 0), static_cast<i32>(terms));
    f32* const results = to + std::size_t{y} * args.to.stride + tile.x;
    for (u32 x = 0; x < outputs; x += kLanes) {
      Int box = terms == 1 ? bits_of(load(sums + x)) : 0;
      for (u32 i = 0; terms > 1 && i < terms; ++i) {
        box = int_add(box, bits_of(hn::GatherIndex(Reals(), sums + x * terms + i, starts.v)));
      }
      store(mul(to_real(box), args.scale), results + x);
    }
  }
}

static void run(const kernels::BoxShrinkArgs& args, Tile tile) {
  const auto shrink = args.from.depth == 8 ? shrink_plane<u8> : shrink_plane<std::uint16_t>;
  if (f32* const to = args.to.reference.get()) shrink(args, tile, args.from.reference, to);
  shrink(args, tile, args.from.distorted, args.to.distorted.get());
}
