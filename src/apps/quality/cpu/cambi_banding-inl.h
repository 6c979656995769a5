// Part of tiles.cpp: each smooth pixel's banding. A table holds, for every level and column, the
// count in that column's window. It slides down a row at a time, a run of one level at a time.

using kernels::brightest_visible;
using kernels::kBandingBinShift;
using kernels::kCambiSteps;

#include "apps/quality/math/cambi-inl.h"

constexpr Cell kUncounted = -1;

// Sets a bit for each lane that is true.
LANE_FUNCTION u64 bits_of_mask(hn::Mask<Cells> mask) {
  std::array<u8, 8> bytes{};
  hn::StoreMaskBits(Cells(), mask, bytes.data());
  return std::bit_cast<u64>(bytes);
}

// A tile and its margins, as the levels of the pixels that count.
class CountedLevels {
 public:
  // The first column is a vector or more left of any window, and the last as far right.
  static constexpr u32 kMargin = 64;
  static constexpr u32 kWidth = kBandingTileColumns + 2 * kMargin;
  static_assert(kMargin > kernels::kMaxCambiRadius && kWidth % 64 == 0);

  LANE_METHOD CountedLevels(const kernels::CambiBandingArgs& args, Tile tile)
      : plane_(args.plane),
        left_(tile.x - kMargin),
        begin_(kMargin - std::min(args.radius, tile.x)),
        end_(kMargin + std::min(tile.width + args.radius, args.plane.width - tile.x)) {}

  u32 begin() const { return begin_ / kCellLanes * kCellLanes; }
  u32 end() const { return end_; }

  LANE_METHOD CellVector at(u32 x, u32 y) const {
    const CellVector column = hn::Add(hn::Iota(Cells(), 0), all_cells(x));
    const CellVector level =
        hn::Xor(load_cells(row_of(plane_, y) + (left_ + x)), all_cells(kernels::kCellIsSmooth));
    const auto is_inside =
        hn::AndNot(hn::Lt(column, all_cells(begin_)), hn::Lt(column, all_cells(end_)));
    const auto is_visible = hn::Lt(level, all_cells(kernels::kBrightestCounted + 1));
    return hn::IfThenElse(hn::And(is_inside, is_visible), level, all_cells(kUncounted));
  }

 private:
  kernels::CellPlane plane_;
  u32 left_;
  u32 begin_;
  u32 end_;
};

class WindowCounts {
 public:
  WindowCounts(i32 lowest, i32 highest, u32 radius)
      : rows_(highest - lowest + 1 + 2 * kCambiSteps),
        lowest_(lowest - static_cast<i32>(kCambiSteps)),
        radius_(static_cast<i32>(radius)) {}

  const Cell* of_level(i32 level) const { return rows_[level - lowest_].columns; }

  // Adds or takes away a row of levels, which is kUncounted at both ends.
  template <bool kAdds>
  HWY_NOINLINE void change(const Cell* levels) {
    u32 start = 0;
    for (u32 first = 0; first < CountedLevels::kWidth; first += 64) {
      u64 edges = 0;
      UNROLL_FULLY
      for (u32 i = 0; i < 64; i += kCellLanes) {
        const Cell* cells = levels + first + i;
        edges |= bits_of_mask(hn::Ne(load_cells(cells), load_cells(cells + 1))) << i;
      }
      for (; edges != 0; edges &= edges - 1) {
        const u32 end = first + std::countr_zero(edges) + 1;
        if (levels[start] != kUncounted) change_run<kAdds>(levels[start], start, end);
        start = end;
      }
    }
  }

 private:
  // An odd number of cache lines, so that a column does not crowd a few cache sets.
  struct alignas(64) Row {
    Cell columns[kBandingTileColumns + kernels::kRowCells];
  };

  // A column's count changes by the overlap of its window with the run.
  template <bool kAdds>
  LANE_METHOD void change_run(i32 level, u32 start, u32 end) {
    const auto left = static_cast<i32>(start - CountedLevels::kMargin);
    const auto right = static_cast<i32>(end - CountedLevels::kMargin);
    const i32 first = std::max(left - radius_, 0) / kCellLanes * kCellLanes;
    const i32 last = std::min<i32>(right + radius_, kBandingTileColumns);
    const CellVector most = all_cells(std::min(right - left, 2 * radius_ + 1));
    CellVector rising = hn::Add(hn::Iota(Cells(), 0), all_cells(first + radius_ + 1 - left));
    CellVector falling = hn::Sub(all_cells(right - left + 2 * radius_ + 1), rising);
    Cell* const columns = rows_[level - lowest_].columns;
    for (i32 x = first; x < last; x += kCellLanes) {
      const CellVector overlap = hn::Max(hn::Min(hn::Min(rising, falling), most), all_cells(0));
      const CellVector count = load_cells(columns + x);
      store_cells(kAdds ? hn::Add(count, overlap) : hn::Sub(count, overlap), columns + x);
      rising = hn::Add(rising, all_cells(kCellLanes));
      falling = hn::Sub(falling, all_cells(kCellLanes));
    }
  }

  std::vector<Row> rows_;
  i32 lowest_;
  i32 radius_;
};

class BandingTally {
 public:
  explicit BandingTally(const kernels::CambiBandingArgs& args) : args_(args) {}

  // A vector of smooth pixels has few levels, so each takes a round in place of gathers.
  LANE_METHOD void add(CellVector levels, const WindowCounts& table, u32 x) {
    u64 waiting = bits_of_mask(hn::Ne(levels, all_cells(kUncounted)));
    if (waiting == 0) return;
    HWY_ALIGN Cell level_of[kCellLanes];
    store_cells(levels, level_of);
    CellVector counts[kCambiSteps + 1];
    UNROLL_FULLY
    for (u32 step = 0; step <= kCambiSteps; ++step) counts[step] = all_cells(step == 0 ? 1 : 0);
    do {
      const Cell level = level_of[std::countr_zero(waiting)];
      const auto has_level = hn::Eq(levels, all_cells(level));
      UNROLL_FULLY
      for (i32 step = 0; step <= static_cast<i32>(kCambiSteps); ++step) {
        const CellVector count = hn::Max(load_cells(table.of_level(level - step) + x),
                                         load_cells(table.of_level(level + step) + x));
        counts[step] = hn::IfThenElse(has_level, count, counts[step]);
      }
      waiting &= ~bits_of_mask(has_level);
    } while (waiting != 0);

    CellVector others = counts[1];
    UNROLL_FULLY
    for (u32 step = 2; step <= kCambiSteps; ++step) others = hn::Or(others, counts[step]);
    if (hn::AllTrue(Cells(), hn::Eq(others, all_cells(0)))) return;
    store_cells(levels, queued_levels_ + queued_);
    UNROLL_FULLY
    for (u32 step = 0; step <= kCambiSteps; ++step) {
      store_cells(counts[step], queued_counts_[step] + queued_);
    }
    queued_ += kCellLanes;
  }

  HWY_NOINLINE void end_row() {
    const u32 darkest_visible = args_.darkest_visible;
    HWY_ALIGN i32 bins[kBandingTileColumns];
    for (u32 i = 0; i < queued_; i += kLanes) {
      Real most = 0.0f;
      UNROLL_FULLY
      for (u32 step = 1; step <= kCambiSteps; ++step) {
        most =
            max(most, banding_at_step(widened(queued_levels_ + i), widened(queued_counts_[0] + i),
                                      widened(queued_counts_[step] + i), step, darkest_visible));
      }
      const Int banding = nearest_int(mul(most, args_.units));
      sums_.add(0, lanes_before(i, queued_), banding);
      hn::StoreU(hn::Min(banding_bin(banding).v, Int(kernels::kBandingBins - 1).v), Ints(),
                 bins + i);
    }
    for (u32 i = 0; i < queued_; ++i) ++bins_[i % kCopies][bins[i]];
    sums_.end_row();
    queued_ = 0;
  }

  LANE_METHOD void publish() const {
    sums_.publish(args_.totals);
    for (u32 bin = 1; bin < kernels::kBandingBins; bin += 1) {
      i64 count = 0;
      for (const auto& copy : bins_) count += copy[bin];
      if (count != 0) add_to_total(args_.totals, 1 + bin / 2, count << (32 * (bin % 2)));
    }
  }

 private:
  // Neighbours often share a bin, and would wait for each other's increments.
  static constexpr u32 kCopies = 2;

  static LANE_METHOD Real widened(const Cell* from) {
    return to_real(hn::PromoteTo(Ints(), hn::LoadU(hn::Rebind<Cell, Ints>(), from)));
  }

  HWY_ALIGN_MAX Cell queued_levels_[kBandingTileColumns];
  HWY_ALIGN_MAX Cell queued_counts_[kCambiSteps + 1][kBandingTileColumns];
  TileSums<1> sums_;
  u32 bins_[kCopies][kernels::kBandingBins] = {};
  const kernels::CambiBandingArgs& args_;
  u32 queued_ = 0;
};

static HWY_NOINLINE void run(const kernels::CambiBandingArgs& args, Tile tile) {
  const CountedLevels counted(args, tile);
  const u32 radius = args.radius;
  const u32 top = std::max(tile.y, radius) - radius;
  const u32 bottom = std::min(tile.y + tile.height + radius, args.plane.height);

  // As unsigned, kUncounted is above every level.
  const hn::RebindToUnsigned<Cells> unsigned_cells;
  auto least = hn::BitCast(unsigned_cells, all_cells(kUncounted));
  CellVector most = all_cells(kUncounted);
  for (u32 y = top; y < bottom; ++y) {
    for (u32 x = counted.begin(); x < counted.end(); x += kCellLanes) {
      least = hn::Min(least, hn::BitCast(unsigned_cells, counted.at(x, y)));
      most = hn::Max(most, counted.at(x, y));
    }
  }
  HWY_ALIGN std::uint16_t lowest[kCellLanes];
  HWY_ALIGN Cell highest[kCellLanes];
  hn::StoreU(least, unsigned_cells, lowest);
  store_cells(most, highest);
  if (std::ranges::max(highest) <= std::ranges::min(lowest)) return;

  WindowCounts table(std::ranges::min(lowest), std::ranges::max(highest), radius);
  BandingTally tally(args);
  HWY_ALIGN Cell entering[CountedLevels::kWidth + kCellLanes];
  HWY_ALIGN Cell leaving[CountedLevels::kWidth + kCellLanes];
  std::ranges::fill(entering, kUncounted);
  std::ranges::fill(leaving, kUncounted);
  const CellVector none = all_cells(kUncounted);
  for (u32 newest = top; newest < tile.y + tile.height + radius; ++newest) {
    const bool has_leaving = newest > top + 2 * radius;
    for (u32 x = counted.begin(); x < counted.end(); x += kCellLanes) {
      const CellVector in = newest < bottom ? counted.at(x, newest) : none;
      const CellVector out = has_leaving ? counted.at(x, newest - 2 * radius - 1) : none;
      store_cells(hn::IfThenElse(hn::Eq(in, out), none, in), entering + x);
      store_cells(hn::IfThenElse(hn::Eq(in, out), none, out), leaving + x);
    }
    table.change<true>(entering);
    table.change<false>(leaving);
    if (newest < tile.y + radius) continue;
    for (u32 x = 0; x < tile.width; x += kCellLanes) {
      tally.add(counted.at(CountedLevels::kMargin + x, newest - radius), table, x);
    }
    tally.end_row();
  }
  tally.publish();
}
