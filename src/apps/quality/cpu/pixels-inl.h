// Part of tiles.cpp: the metrics that look at one pixel at a time.

#include "apps/quality/math/ciede-inl.h"

template <class Sample>
static HWY_NOINLINE i64 squared_error(const kernels::SquaredErrorArgs& args, Tile tile) {
  const Sample* x = reinterpret_cast<const Sample*>(args.reference.address) + args.first + tile.x;
  const Sample* y = reinterpret_cast<const Sample*>(args.distorted.address) + args.first + tile.x;
  const u32 depth = args.depth;
  const hn::RebindToUnsigned<Ints> words;
  constexpr u32 kRunLength = 1 << 15;  // So many values of 16 bits fit a lane.
  i64 total = 0;
  u32 i = 0;
  while (i + kLanes <= tile.width) {
    auto low = hn::Zero(words);
    auto high = hn::Zero(words);
    for (const u32 end = std::min(tile.width, i + kRunLength); i + kLanes <= end; i += kLanes) {
      const auto gap = hn::BitCast(
          words, hn::Sub(load_integers(Ints(), x + i, depth), load_integers(Ints(), y + i, depth)));
      const auto squares = hn::Mul(gap, gap);
      if constexpr (sizeof(Sample) == 1) {
        low = hn::Add(low, squares);
      } else {
        low = hn::Add(low, hn::And(squares, hn::Set(words, 0xFFFF)));
        high = hn::Add(high, hn::ShiftRight<16>(squares));
      }
    }
    total +=
        sum_of_lanes(hn::BitCast(Ints(), low)) + sum_of_lanes(hn::BitCast(Ints(), high)) * 65536;
  }
  for (const i64 peak = (1 << depth) - 1; i < tile.width; ++i) {
    const i64 gap = std::min<i64>(x[i], peak) - std::min<i64>(y[i], peak);
    total += gap * gap;
  }
  return total;
}

static void run(const kernels::SquaredErrorArgs& args, Tile tile) {
  const auto sum = args.depth == 8 ? squared_error<u8> : squared_error<std::uint16_t>;
  add_to_total(args.totals, 0, sum(args, tile));
}

// One clip's colours along a tile's row. The formula is cut into loops, because the processor
// overlaps the rounds of a short loop but not those of a long one.
class ColourRow {
 public:
  ColourRow(const kernels::CiedeArgs& args, kernels::ConstBytePtr frame, Tile tile)
      : args_(args), frame_(frame), tile_(tile), chroma_(args.luma) {
    chroma_.width = chroma_.stride = args.chroma_width;
    std::ranges::fill(blue_, 128.0f);
    std::ranges::fill(red_, 128.0f);
  }

  HWY_NOINLINE void convert(u32 y) {
    const u32 count = whole_vectors(tile_.width);
    const u32 shift = args_.shift_x;
    load_row(args_.luma, frame_, static_cast<i32>(y), {static_cast<i32>(tile_.x), count, 0}, luma_);
    if (args_.chroma_samples != 0) {
      load_chroma(0, y, blue_);
      load_chroma(1, y, red_);
    }
    const auto repeated =
        hn::IndicesFromVec(Reals(), shift_right(hn::Iota(Ints(), 0), static_cast<i32>(shift)).v);
    for (u32 x = 0; x < count; x += kLanes) {
      rgb_[x / kLanes] =
          linear_rgb(load(luma_ + x), hn::TableLookupLanes(load(blue_ + (x >> shift)).v, repeated),
                     hn::TableLookupLanes(load(red_ + (x >> shift)).v, repeated));
    }
    for (u32 i = 0; i < count / kLanes; ++i) lab[i] = lab_colour(rgb_[i]);
  }

  LabColour lab[kCiedeTileWidth / kLanes];

 private:
  void load_chroma(u32 plane, u32 y, f32* to) const {
    const u64 first = args_.luma.width * args_.luma.height + plane * args_.chroma_samples;
    const kernels::ConstBytePtr start(frame_.address + first * (chroma_.depth == 8 ? 1 : 2));
    const Stretch stretch{static_cast<i32>(tile_.x >> args_.shift_x),
                          whole_vectors(kernels::divide_up(tile_.width, 1u << args_.shift_x)), 0};
    load_row(chroma_, start, static_cast<i32>(y >> args_.shift_y), stretch, to);
  }

  LinearRgb rgb_[kCiedeTileWidth / kLanes];
  HWY_ALIGN_MAX f32 luma_[kCiedeTileWidth];
  HWY_ALIGN_MAX f32 blue_[kCiedeTileWidth];
  HWY_ALIGN_MAX f32 red_[kCiedeTileWidth];
  const kernels::CiedeArgs& args_;
  kernels::ConstBytePtr frame_;
  Tile tile_;
  PlanePair chroma_;
};

static HWY_NOINLINE void run(const kernels::CiedeArgs& args, Tile tile) {
  const u32 vectors = whole_vectors(tile.width) / kLanes;
  ColourRow first(args, args.luma.reference, tile);
  ColourRow second(args, args.luma.distorted, tile);
  Real stretches[kCiedeTileWidth / kLanes];
  ChromaAndHue both[kCiedeTileWidth / kLanes];
  TileSums<kernels::kCiedeTotals> sums;
  for (u32 y = tile.y; y < tile.y + tile.height; ++y) {
    first.convert(y);
    second.convert(y);
    for (u32 i = 0; i < vectors; ++i) stretches[i] = a_stretch(first.lab[i], second.lab[i]);
    for (u32 i = 0; i < vectors; ++i) {
      both[i] = chroma_and_hue(first.lab[i], second.lab[i], stretches[i]);
    }
    for (u32 i = 0; i < vectors; ++i) {
      sums.add(0, lanes_before(i * kLanes, tile.width),
               widen(colour_difference(first.lab[i].l, second.lab[i].l, both[i])));
    }
    sums.end_row();
  }
  sums.publish(args.totals);
}
