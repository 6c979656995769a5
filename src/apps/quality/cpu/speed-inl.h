// Part of tiles.cpp: SpEED's passes. The rows of its four planes are numbered as one.

using kernels::float_add;
using kernels::float_multiply;
using kernels::float_subtract;
using kernels::kBlockSide;
using kernels::kSpeedShrink;
using kernels::kSpeedTaps;
using kernels::SpeedAxis;

#include "apps/quality/math/speed-inl.h"

template <class Sample>
struct FetchFilteredColumns {
  template <class D>
  LANE_METHOD hn::Vec<D> operator()(D d, std::size_t column) const {
    auto sum = hn::Zero(d);
    for (u32 i = 0; i < args.taps; ++i) {
      const FetchSamples<Sample> row{plane + std::size_t{taps[i].index} * args.stride, args.depth,
                                     args.scale, 128};
      sum = hn::Add(hn::Mul(row(d, column), hn::Set(d, taps[i].weight)), sum);
    }
    return sum;
  }

  const kernels::SpeedShrinkArgs& args;
  const Sample* plane;
  const SpeedTap* taps;
};

template <class Sample>
static HWY_NOINLINE void shrink_chroma(const kernels::SpeedShrinkArgs& args, Tile tile) {
  std::vector<SpeedTap> column_taps(tile.width * args.taps);
  for (u32 i = 0; i < column_taps.size(); ++i) {
    column_taps[i] = speed_tap(args.across, i / args.taps, i % args.taps, args.taps);
  }
  std::vector<f32> columns(whole_vectors(args.across.size));
  const Stretch stretch{0, whole_vectors(args.across.size), kernels::kRepeatNeither, 0};
  for (u32 y = tile.y; y < tile.y + tile.height; ++y) {
    const u32 plane = y / args.down.shrunk_size;
    const u64 frame = (plane % 2 == 0 ? args.reference : args.distorted).address;
    const Sample* samples = reinterpret_cast<const Sample*>(frame) + args.luma_samples +
                            plane / 2 * args.chroma_samples;
    SpeedTap row_taps[2 * kSpeedTaps];
    for (u32 i = 0; i < args.taps; ++i) {
      row_taps[i] = speed_tap(args.down, y % args.down.shrunk_size, i, args.taps);
    }
    fill_stretch(stretch, args.across.size, FetchFilteredColumns<Sample>{args, samples, row_taps},
                 columns.data());
    for (u32 x = 0; x < tile.width; ++x) {
      f32 sum = 0;
      for (const SpeedTap& tap : std::span(column_taps).subspan(x * args.taps, args.taps)) {
        sum += columns[tap.index] * tap.weight;
      }
      args.shrunk.get()[std::size_t{y} * tile.width + x] = sum;
    }
  }
}

static void run(const kernels::SpeedShrinkArgs& args, Tile tile) {
  (args.depth == 8 ? shrink_chroma<u8> : shrink_chroma<std::uint16_t>)(args, tile);
}

static HWY_NOINLINE std::vector<i32> details_of(const kernels::SpeedMomentsArgs& args, u32 plane) {
  const u32 width = args.shrunk_width;
  const kernels::ConstBytePtr shrunk(args.shrunk.address +
                                     sizeof(f32) * plane * width * args.shrunk_height);
  const PlanePair from{shrunk, shrunk, width, args.shrunk_height, width, kernels::kFloatDepth,
                       1,      0};
  const Stretch stretch{-1, whole_vectors(whole_vectors(args.width) + 2), kernels::kRepeatNeither};
  std::vector<f32> rows(3 * stretch.count);
  f32* const means = rows.data();
  const f32* const centre = means + stretch.count;
  std::vector<i32> details(args.width * args.height + kLanes);
  for (u32 y = 0; y < args.height; ++y) {
    for (u32 i = 0; i < 3; ++i) {
      load_row(from, shrunk, static_cast<i32>(y + i) - 1, stretch, &rows[i * stretch.count]);
    }
    for (u32 x = 0; x < stretch.count; x += kLanes) {
      store(local_mean(load(means + x), load(centre + x), load(centre + stretch.count + x)),
            means + x);
    }
    for (u32 x = 0; x < args.width; x += kLanes) {
      const Real mean = local_mean(load(means + x), load(means + x + 1), load(means + x + 2));
      const Real detail = mul(sub(load(centre + x + 1), mean), args.units);
      hn::StoreU(hn::ConvertTo(Ints(), detail.v), Ints(), &details[y * args.width + x]);
    }
  }
  details.resize(std::size_t{args.width} * args.height);
  return details;
}

// Adds the products along two rows to every pair of a block's samples that can lie in them. Pairs
// that are equally far apart share all but the ends of their sums.
LANE_FUNCTION void add_row_products(const kernels::SpeedMomentsArgs& args, const i32* upper, u32 y,
                                    u32 rows_apart, i32 columns_apart, i64* totals) {
  const u32 positions = args.width - (kBlockSide - 1);
  const u32 apart = rows_apart * kBlockSide + columns_apart;
  const u32 first = std::max(-columns_apart, 0);
  const u32 last = kBlockSide - 1 - std::max(columns_apart, 0);
  const i32* lower = upper + rows_apart * args.width + columns_apart;
  i64 sum = 0;
  for (std::size_t x = first; x + 1 < first + positions; ++x) sum += i64{upper[x]} * lower[x];
  for (u32 column = first; column <= last; ++column) {
    sum += i64{upper[column + positions - 1]} * lower[column + positions - 1];
    for (u32 row = 0; row + rows_apart < kBlockSide; ++row) {
      const u32 sample = row * kBlockSide + column;
      if (y - row <= args.height - kBlockSide)
        totals[kernels::pair_total(sample, sample + apart)] += sum;
    }
    sum -= i64{upper[column]} * lower[column];
  }
}

static HWY_NOINLINE void run(const kernels::SpeedMomentsArgs& args, Tile tile) {
  constexpr i32 kFarthest = kBlockSide - 1;
  const u32 plane = tile.y;
  const std::vector<i32> details = details_of(args, plane);
  i64* const all_totals = reinterpret_cast<i64*>(args.totals.address);
  i64* const totals = all_totals + plane * kernels::kSpeedTotals;
  for (u32 y = 0; y < args.height; ++y) {
    const i32* row = &details[y * args.width];
    for (u32 down = 0; down < std::min(kBlockSide, args.height - y); ++down) {
      for (i32 right = down == 0 ? 0 : -kFarthest; right <= kFarthest; ++right) {
        add_row_products(args, row, y, down, right, totals);
      }
    }
    for (u32 column = 0; column < kBlockSide; ++column) {
      const i64 sum = std::accumulate(row + column, row + column + args.width - kFarthest, i64{0});
      for (u32 above = 0; above < kBlockSide; ++above) {
        if (y - above > args.height - kBlockSide) continue;
        totals[kernels::pair_total(above * kBlockSide + column, kernels::kBlockSamples)] += sum;
      }
    }
  }
  const auto bytes = std::as_bytes(std::span(details));
  auto* const all_details = all_totals + kernels::kSpeedPlanes * kernels::kSpeedTotals;
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(all_details) + plane * bytes.size());
}
