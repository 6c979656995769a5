// Part of tiles.cpp: CAMBI's mask and pyramid, in 16-bit lanes.

constexpr u32 kCellRowWidth = kCellTileWidth + 2 * kernels::kRowCells;

LANE_FUNCTION Cell* row_of(const kernels::CellPlane& plane, u32 y) {
  return reinterpret_cast<Cell*>(plane.cells.address) + std::size_t{y} * plane.stride;
}

template <class D>
LANE_FUNCTION hn::Vec<D> ten_bit_levels(D d, const u8* from, u32 /*depth*/) {
  return hn::ShiftLeft<2>(hn::PromoteTo(d, hn::LoadU(hn::Rebind<u8, D>(), from)));
}

// Rounds in two shifts, so that 16-bit samples cannot overflow.
template <class D>
LANE_FUNCTION hn::Vec<D> ten_bit_levels(D d, const std::uint16_t* from, u32 depth) {
  const hn::RebindToUnsigned<D> du;
  const auto peak = hn::Set(du, static_cast<std::uint16_t>((1 << depth) - 1));
  const auto aligned =
      hn::ShiftLeftSame(hn::Min(hn::LoadU(du, from), peak), static_cast<int>(16 - depth));
  return hn::BitCast(d, hn::ShiftRight<1>(hn::Add(hn::ShiftRight<5>(aligned), hn::Set(du, 1))));
}

// The columns from `first` on, with the edge samples repeated outside the frame.
template <class Sample>
LANE_FUNCTION void load_levels(const kernels::CambiMaskArgs& args, i32 y, i32 first, i32 count,
                               Cell* to) {
  const auto width = static_cast<i32>(args.to.width);
  const u32 depth = args.depth;
  const Sample* row =
      reinterpret_cast<const Sample*>(args.luma.address) +
      std::ptrdiff_t{std::clamp(y, 0, static_cast<i32>(args.to.height) - 1)} * width;
  const auto load_one = [&](i32 i) HWY_ATTR {
    const Sample* sample = row + std::clamp(first + i, 0, width - 1);
    to[i] = hn::GetLane(ten_bit_levels(hn::CappedTag<Cell, 1>(), sample, depth));
  };
  i32 i = 0;
  for (; first + i < 0; ++i) load_one(i);
  for (; i < count && first + i + static_cast<i32>(kCellLanes) <= width; i += kCellLanes) {
    store_cells(ten_bit_levels(Cells(), row + first + i, depth), to + i);
  }
  for (; i < count; ++i) load_one(i);
}

// Every stage is a ring of rows, whose column 0 lies kMaskRadius left of the tile.
template <class Sample>
static HWY_NOINLINE void run_mask(const kernels::CambiMaskArgs& args, Tile tile) {
  constexpr u32 kRadius = kernels::kMaskRadius;
  constexpr u32 kRing = 2 * kRadius + 2;
  HWY_ALIGN Cell samples[2][kCellRowWidth] = {};
  HWY_ALIGN Cell levels[kRing][kCellRowWidth] = {};
  HWY_ALIGN Cell is_flat[kRing][kCellRowWidth] = {};
  HWY_ALIGN Cell flat_in_column[kCellRowWidth] = {};
  HWY_ALIGN Cell is_inside[kCellRowWidth];
  for (u32 x = 0; x < kCellRowWidth; ++x) is_inside[x] = tile.x + x - kRadius < args.to.width;
  const u32 count = tile.width + 2 * kRadius + 2;
  const bool is_dithered = args.is_dithered != 0;
  const CellVector threshold = all_cells(args.flat_threshold);

  for (u32 loaded = 0; loaded < tile.height + 2 * kRadius + 2; ++loaded) {
    const u32 y = tile.y + loaded - kRadius;
    const Cell* const upper = samples[(loaded + 1) % 2];
    Cell* const lower = samples[loaded % 2];
    load_levels<Sample>(args, static_cast<i32>(y), static_cast<i32>(tile.x - kRadius),
                        static_cast<i32>(count), lower);
    Cell* const newest = levels[(y - 1) % kRing];
    for (u32 x = 0; x < count; x += kCellLanes) {
      const CellVector sum = hn::Add(hn::Add(load_cells(upper + x), load_cells(upper + x + 1)),
                                     hn::Add(load_cells(lower + x), load_cells(lower + x + 1)));
      store_cells(is_dithered ? hn::ShiftRight<2>(sum) : load_cells(upper + x), newest + x);
    }
    if (loaded < 2) continue;

    const Cell* const judged = levels[(y - 2) % kRing];
    const CellVector is_row_inside = all_cells(y - 2 < args.to.height ? 1 : 0);
    for (u32 x = 0; x < count; x += kCellLanes) {
      const CellVector level = load_cells(judged + x);
      const auto same =
          hn::And(hn::Eq(level, load_cells(judged + x + 1)), hn::Eq(level, load_cells(newest + x)));
      const CellVector flat =
          hn::IfThenElseZero(same, hn::And(is_row_inside, load_cells(is_inside + x)));
      const CellVector change = hn::Sub(flat, load_cells(is_flat[(y - 1) % kRing] + x));
      store_cells(flat, is_flat[(y - 2) % kRing] + x);
      store_cells(hn::Add(load_cells(flat_in_column + x), change), flat_in_column + x);
    }
    const u32 finished = y - 2 - kRadius;
    if (loaded < 2 * kRadius + 2 || finished % args.row_step != 0) continue;

    Cell* const results = row_of(args.to, finished) + tile.x;
    for (u32 x = 0; x < tile.width; x += kCellLanes) {
      CellVector flat = load_cells(flat_in_column + x);
      UNROLL_FULLY
      for (u32 i = 1; i <= 2 * kRadius; ++i)
        flat = hn::Add(flat, load_cells(flat_in_column + x + i));
      const CellVector flag =
          hn::IfThenElseZero(hn::Gt(flat, threshold), all_cells(kernels::kCellIsSmooth));
      store_cells(hn::Or(load_cells(levels[finished % kRing] + x + kRadius), flag), results + x);
    }
  }
}

static void run(const kernels::CambiMaskArgs& args, Tile tile) {
  (args.depth == 8 ? run_mask<u8> : run_mask<std::uint16_t>)(args, tile);
}

// The least, if all differ.
LANE_FUNCTION CellVector mode_of(CellVector a, CellVector b, CellVector c) {
  return hn::IfThenElse(hn::Or(hn::Eq(a, b), hn::Eq(a, c)), a,
                        hn::IfThenElse(hn::Eq(b, c), b, hn::Min(a, hn::Min(b, c))));
}

LANE_FUNCTION CellVector even_cells(const Cell* from) {
#if HWY_TARGET == HWY_SCALAR
  return load_cells(from);
#else
  return hn::ConcatEven(Cells(), load_cells(from + kCellLanes), load_cells(from));
#endif
}

static HWY_NOINLINE void run(const kernels::CambiModeArgs& args, Tile tile) {
  HWY_ALIGN Cell cells[3][kCellRowWidth];
  HWY_ALIGN Cell along_rows[3][kCellRowWidth];
  const CellVector level_bits = all_cells(kernels::kCellLevel);
  const u32 spacing = args.spacing;
  const u32 last_row = args.to.height - 1;
  for (u32 loaded = 0; loaded < tile.height + 2; ++loaded) {
    const Cell* from =
        row_of(args.from, (std::clamp(tile.y + loaded, 1u, last_row + 1) - 1) * spacing);
    Cell* const row = cells[loaded % 3] + kCellLanes;
    for (u32 x = 0; x < tile.width; x += kCellLanes) {
      const Cell* first = from + (tile.x + x) * spacing;
      store_cells(spacing == 1 ? load_cells(first) : even_cells(first), row + x);
    }
    // At the sides a repeated cell is its own mode, as is wanted.
    row[-1] = from[(std::max(tile.x, 1u) - 1) * spacing];
    row[tile.width] = from[std::min(tile.x + tile.width, args.to.width - 1) * spacing];
    for (u32 x = 0; x < tile.width; x += kCellLanes) {
      store_cells(mode_of(hn::And(load_cells(row + x - 1), level_bits),
                          hn::And(load_cells(row + x), level_bits),
                          hn::And(load_cells(row + x + 1), level_bits)),
                  along_rows[loaded % 3] + x);
    }
    if (loaded < 2) continue;

    const u32 y = tile.y + loaded - 2;
    const Cell* const centres = cells[(loaded - 1) % 3] + kCellLanes;
    Cell* const results = row_of(args.to, y) + tile.x;
    if (y == 0 || y == last_row) {
      std::copy_n(centres, tile.width, results);
      continue;
    }
    for (u32 x = 0; x < tile.width; x += kCellLanes) {
      const CellVector mode = mode_of(load_cells(along_rows[0] + x), load_cells(along_rows[1] + x),
                                      load_cells(along_rows[2] + x));
      store_cells(hn::Or(mode, hn::AndNot(level_bits, load_cells(centres + x))), results + x);
    }
  }
}
