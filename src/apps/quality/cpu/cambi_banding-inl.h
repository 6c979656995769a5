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
  // A wider read than what was stored would stall.
  hwy::UnsignedFromSize<(kCellLanes + 7) / 8> bits = 0;
  hwy::CopyBytes<sizeof(bits)>(bytes.data(), &bits);
  return bits;
}

// A tile and its margins, as the levels of the pixels that count.
class CountedLevels {
 public:
  static constexpr u32 kMargin = 64;
  static constexpr u32 kWidth = kBandingTileColumns + 2 * kMargin;
  static_assert(kMargin >= kernels::kMaxCambiRadius && kWidth % 64 == 0);

  HWY_NOINLINE CountedLevels(const kernels::CambiBandingArgs& args, Tile tile)
      : top(std::max(tile.y, args.radius) - args.radius),
        bottom(std::min(tile.y + tile.height + args.radius, args.plane.height)),
        levels_((bottom - top + 1) * kWidth + 1, kUncounted) {
    const u32 begin = kMargin - std::min(args.radius, tile.x);
    const u32 end = kMargin + std::min(tile.width + args.radius, args.plane.width - tile.x);
    CellVector least = all_cells(kernels::kCellLevel);
    CellVector most = all_cells(kUncounted);
    for (u32 y = top; y < bottom; ++y) {
      const Cell* const cells = row_of(args.plane, y);
      Cell* const to = &levels_[(y - top) * kWidth];
      for (u32 x = begin / kCellLanes * kCellLanes; x < end; x += kCellLanes) {
        const CellVector column = hn::Add(hn::Iota(Cells(), 0), all_cells(x));
        const CellVector level =
            hn::Xor(load_cells(cells + (tile.x + x - kMargin)), all_cells(kernels::kCellIsSmooth));
        const auto counts = hn::And(hn::Lt(level, all_cells(kernels::kBrightestCounted + 1)),
                                    hn::Lt(column, all_cells(end)));
        const CellVector counted = hn::IfThenElse(counts, level, all_cells(kUncounted));
        least = hn::Min(least, hn::And(counted, all_cells(kernels::kCellLevel)));
        most = hn::Max(most, counted);
        store_cells(counted, to + x);
      }
    }
    HWY_ALIGN Cell lanes[kCellLanes];
    store_cells(least, lanes);
    lowest = std::ranges::min(lanes);
    store_cells(most, lanes);
    highest = std::ranges::max(lanes);
  }

  // Nothing counts in a row outside them.
  const Cell* row(u32 y) const { return &levels_[std::min(y - top, bottom - top) * kWidth]; }

  u32 top;
  u32 bottom;
  i32 lowest;
  i32 highest;

 private:
  std::vector<Cell> levels_;
};

class WindowCounts {
 public:
  WindowCounts(i32 lowest, i32 highest, u32 radius)
      : rows_(highest - lowest + 1 + 2 * kCambiSteps),
        lowest_(lowest - static_cast<i32>(kCambiSteps)),
        radius_(static_cast<i32>(radius)),
        reach_(static_cast<i32>(kernels::divide_up(radius, kCellLanes) * kCellLanes)) {}

  const Cell* of_level(i32 level) const { return rows_[level - lowest_].columns; }

  // Where the two rows agree, nothing changes.
  HWY_NOINLINE void slide(const Cell* entering, const Cell* leaving) {
    for (u32 first = 0; first < CountedLevels::kWidth; first += 64) {
      u64 differ = 0;
      UNROLL_FULLY
      for (u32 i = 0; i < 64; i += kCellLanes) {
        differ |=
            bits_of_mask(hn::Ne(load_cells(entering + first + i), load_cells(leaving + first + i)))
            << i;
      }
      if (differ == 0) continue;
      change<true>(entering, first, differ);
      change<false>(leaving, first, differ);
    }
  }

 private:
  // An odd number of cache lines, so that a column does not crowd a few cache sets.
  struct alignas(64) Row {
    Cell columns[kBandingTileColumns + kernels::kRowCells];
  };

  // Runs are cut at the ends of vectors, so that each changes the same number of vectors.
  template <bool kAdds>
  LANE_METHOD void change(const Cell* levels, u32 first, u64 wanted) {
    u64 is_last = 0;
    UNROLL_FULLY
    for (u32 i = 0; i < 64; i += kCellLanes) {
      const CellVector level = load_cells(levels + first + i);
      wanted &= ~(bits_of_mask(hn::Eq(level, all_cells(kUncounted))) << i);
      is_last |= (bits_of_mask(hn::Ne(level, load_cells(levels + first + i + 1))) |
                  u64{1} << (kCellLanes - 1))
                 << i;
    }
    u64 ends = wanted & (is_last | ~(wanted >> 1));
    for (u64 starts = wanted & (ends << 1 | ~(wanted << 1)); starts != 0; starts &= starts - 1) {
      const i32 start = std::countr_zero(starts);
      change_run<kAdds>(levels[first + start],
                        static_cast<i32>(first + start - CountedLevels::kMargin),
                        std::countr_zero(ends) + 1 - start);
      ends &= ends - 1;
    }
  }

  // A column's count changes by the overlap of its window with the run.
  template <bool kAdds>
  LANE_METHOD void change_run(i32 level, i32 left, i32 length) {
    const i32 span = 2 * reach_ + static_cast<i32>(kCellLanes);
    const i32 first = std::clamp<i32>((left & -static_cast<i32>(kCellLanes)) - reach_, 0,
                                      i32{kBandingTileColumns} - span);
    const CellVector most = all_cells(std::min(length, 2 * radius_ + 1));
    const Cell* rising = &kRamps[0][kRampZero + first + radius_ + 1 - left];
    const Cell* falling = &kRamps[1][kRampZero + first - radius_ - length - left];
    Cell* const columns = rows_[level - lowest_].columns + first;
    for (std::ptrdiff_t x = 0; x < span; x += kCellLanes) {
      const CellVector overlap =
          hn::Min(hn::Min(most, load_cells(rising + x)), load_cells(falling + x));
      const CellVector count = load_cells(columns + x);
      store_cells(kAdds ? hn::Add(count, overlap) : hn::Sub(count, overlap), columns + x);
    }
  }

  // How far each index lies above kRampZero, and how far below it.
  static constexpr i32 kRampZero = 320;
  static constexpr auto kRamps = [] {
    std::array<std::array<Cell, 2 * kRampZero>, 2> ramps{};
    for (i32 i = 0; i < 2 * kRampZero; ++i) {
      ramps[i < kRampZero ? 1 : 0][i] = static_cast<Cell>(std::max(i - kRampZero, kRampZero - i));
    }
    return ramps;
  }();

  std::vector<Row> rows_;
  i32 lowest_;
  i32 radius_;
  i32 reach_;  // The radius in whole vectors.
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
    const f32 units = args_.units;
    const u32 count = queued_;
    BandingStep strongest[kBandingTileColumns / kLanes];
    for (u32 i = 0; i < count; i += kLanes) {
      BandingStep steps[kCambiSteps];
      UNROLL_FULLY
      for (u32 step = 1; step <= kCambiSteps; ++step) {
        steps[step - 1] = banding_step(widened(queued_levels_ + i), widened(queued_counts_[0] + i),
                                       widened(queued_counts_[step] + i), step, darkest_visible);
      }
      strongest[i / kLanes] = stronger(stronger(steps[0], steps[1]), stronger(steps[2], steps[3]));
    }
    Int sum = 0;
    for (u32 i = 0; i < count; i += kLanes) {
      const Int banding =
          banding_from(strongest[i / kLanes], widened(queued_counts_[0] + i), units);
      sum = int_add(sum, banding);
      hn::StoreU(hn::Min(banding_bin(banding).v, Int(kernels::kBandingBins - 1).v), Ints(),
                 bins + i);
    }
    UNROLL_BY_FOUR
    for (u32 i = 0; i < count; ++i) ++bins_[i % kCopies][bins[i]];
    sums_.add(0, lanes_before(0, kLanes), sum);
    sums_.end_row();
    queued_ = 0;
  }

  LANE_METHOD void publish() const {
    sums_.publish(args_.totals);
    for (u32 bin = 0; bin < kernels::kBandingBins; bin += 2) {
      i64 pair = 0;
      for (const auto& copy : bins_)
        pair += (bin == 0 ? 0 : copy[bin]) + (i64{copy[bin + 1]} << 32);
      if (pair != 0) add_to_total(args_.totals, 1 + bin / 2, pair);
    }
  }

 private:
  // Neighbours often share a bin, and would wait for each other's increments. Each copy counts
  // a share of a tile, which fits 16 bits.
  static constexpr u32 kCopies = 4;

  static LANE_METHOD Real widened(const Cell* from) {
    return to_real(hn::PromoteTo(Ints(), hn::LoadU(hn::Rebind<Cell, Ints>(), from)));
  }

  HWY_ALIGN_MAX Cell queued_levels_[kBandingTileColumns];
  HWY_ALIGN_MAX Cell queued_counts_[kCambiSteps + 1][kBandingTileColumns];
  TileSums<1> sums_;
  std::uint16_t bins_[kCopies][kernels::kBandingBins] = {};
  const kernels::CambiBandingArgs& args_;
  u32 queued_ = 0;
};

static HWY_NOINLINE void run(const kernels::CambiBandingArgs& args, Tile tile) {
  const CountedLevels counted(args, tile);
  if (counted.highest <= counted.lowest) return;
  const u32 radius = args.radius;
  WindowCounts table(counted.lowest, counted.highest, radius);
  BandingTally tally(args);
  for (u32 newest = counted.top; newest < tile.y + tile.height + radius; ++newest) {
    table.slide(counted.row(newest), counted.row(newest - 2 * radius - 1));
    if (newest < tile.y + radius) continue;
    const Cell* const levels = counted.row(newest - radius) + CountedLevels::kMargin;
    for (u32 x = 0; x < tile.width; x += kCellLanes) tally.add(load_cells(levels + x), table, x);
    tally.end_row();
  }
  tally.publish();
}
