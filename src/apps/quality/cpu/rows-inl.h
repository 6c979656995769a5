// Part of tiles.cpp: reading stretches of a plane's rows as floats, mirrored past its edges.

template <class D>
LANE_FUNCTION hn::Vec<D> load_integers(D d, const u8* from, u32 /*depth*/) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<u8, D>(), from));
}

template <class D>
LANE_FUNCTION hn::Vec<D> load_integers(D d, const std::uint16_t* from, u32 depth) {
  return hn::Min(hn::PromoteTo(d, hn::LoadU(hn::Rebind<std::uint16_t, D>(), from)),
                 hn::Set(d, (1 << depth) - 1));
}

// Whole vectors of a plane's columns, which may lie outside it.
struct Stretch {
  i32 first;
  u32 count;
  u32 repeats;
  u32 reach = 8;  // Further past the right edge, only discarded lanes look, and they get zeros.
};

// `fetch(d, column)` gives the floats from a column on, for a whole vector or for one lane.
template <class Fetch>
LANE_FUNCTION void fill_stretch(Stretch stretch, u32 width, const Fetch fetch,
                                f32* HWY_RESTRICT to) {
  const auto count = static_cast<i32>(stretch.count);
  const i32 lanes = kLanes;
  const i32 begin = std::clamp(-stretch.first, 0, count);
  i32 end = std::clamp(static_cast<i32>(width) - stretch.first, begin, count);
  const i32 needed = std::min(static_cast<i32>(width + stretch.reach) - stretch.first, count);
  for (i32 i = count; i > needed; i -= lanes) store(0.0f, to + i - lanes);
  if (end - begin >= lanes) {
    // Overlapping the first and last vectors keeps the other stores aligned.
    store(fetch(Reals(), stretch.first + begin), to + begin);
    UNROLL_BY_FOUR
    for (std::ptrdiff_t i = begin / lanes * lanes + lanes; i < end - lanes; i += lanes) {
      store(fetch(Reals(), stretch.first + i), to + i);
    }
    store(fetch(Reals(), stretch.first + end - lanes), to + end - lanes);
  } else {
    end = begin;
  }
  for (i32 i = begin == 0 ? end : 0; i < needed; i = i + 1 == begin ? end : i + 1) {
    const u32 column = mirror(stretch.first + i, width, stretch.repeats);
    to[i] = hn::GetLane(fetch(hn::CappedTag<f32, 1>(), column));
  }
}

template <class Sample>
struct FetchSamples {
  template <class D>
  LANE_METHOD hn::Vec<D> operator()(D d, std::size_t column) const {
    if constexpr (std::is_same_v<Sample, f32>) {
      return hn::LoadU(d, row + column);
    } else {
      const auto samples = load_integers(hn::RebindToSigned<D>(), row + column, depth);
      auto values = hn::ConvertTo(d, samples);
      if constexpr (sizeof(Sample) > 1) values = hn::Mul(values, hn::Set(d, scale));
      return hn::Sub(values, hn::Set(d, offset));
    }
  }

  const Sample* row;
  u32 depth;
  f32 scale;
  f32 offset;
};

template <class Sample>
LANE_FUNCTION const Sample* row_of(const PlanePair& planes, kernels::ConstBytePtr plane, u32 y) {
  return reinterpret_cast<const Sample*>(plane.address) + std::size_t{y} * planes.stride;
}

// A tile is too narrow for the processor to see that the rows below come next.
template <class Sample>
LANE_FUNCTION void prefetch_below(const PlanePair& planes, const Sample* row, Stretch stretch) {
  const auto ahead = reinterpret_cast<std::uintptr_t>(row) +
                     sizeof(Sample) * (std::size_t{4} * planes.stride + stretch.first);
  for (std::size_t byte = 0; byte < stretch.count * sizeof(Sample) + 63; byte += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + byte));
  }
}

template <class Sample>
LANE_FUNCTION void load_row_of(const PlanePair& planes, kernels::ConstBytePtr plane, u32 y,
                               Stretch stretch, f32* to) {
  const Sample* row = row_of<Sample>(planes, plane, y);
  prefetch_below(planes, row, stretch);
  fill_stretch(stretch, planes.width,
               FetchSamples<Sample>{row, planes.depth, planes.scale, planes.offset}, to);
}

static HWY_NOINLINE void load_row(const PlanePair& planes, kernels::ConstBytePtr plane, i32 y,
                                  Stretch stretch, f32* to) {
  const u32 row = mirror(y, planes.height, stretch.repeats);
  if (planes.depth == kernels::kFloatDepth)
    return load_row_of<f32>(planes, plane, row, stretch, to);
  if (planes.depth == 8) return load_row_of<u8>(planes, plane, row, stretch, to);
  load_row_of<std::uint16_t>(planes, plane, row, stretch, to);
}

// Within the row if it can be, and otherwise in `spare`.
LANE_FUNCTION const u8* bytes_of_stretch(const u8* row, u32 width, Stretch stretch, u8* spare) {
  const u8* bytes = row + std::max(stretch.first, 0);
  const u32 begin = std::max(-stretch.first, 0);
  const u32 end = std::min(width - stretch.first, stretch.count);
  if (begin == 0 && end == stretch.count) return bytes;
  const auto outside = [&](u32 i) {
    return row[mirror(static_cast<i32>(i) + stretch.first, width, stretch.repeats)];
  };
  for (u32 i = 0; i < begin; ++i) spare[i] = outside(i);
  std::copy_n(bytes, end - begin, spare + begin);
  std::fill(spare + end, spare + stretch.count, 0);
  for (u32 i = end; i < std::min(end + stretch.reach, stretch.count); ++i) spare[i] = outside(i);
  return spare;
}

// Four 8-bit samples share a word, so they need no shuffling.
template <u32 kSpacing>
LANE_FUNCTION void load_byte_phases(const PlanePair& planes, const u8* row, Stretch stretch,
                                    f32* to) {
  prefetch_below(planes, row, stretch);
  const f32 offset = planes.offset;
  u8 spare[4 * kSpacing];
  const u8* bytes = bytes_of_stretch(row, planes.width, stretch, spare);
  for (std::size_t i = 0; i < stretch.count / 4; i += kLanes) {
    Int words;
    hwy::CopyBytes<4 * kLanes>(bytes + 4 * i, &words.v.raw);
    UNROLL_FULLY
    for (i32 phase = 0; phase < 4; ++phase) {
      store(sub(to_real(int_and(shift_right(words, 8 * phase), 0xFF)), offset),
            to + i + phase * kSpacing);
    }
  }
}

// Deals a stretch into four runs, `kSpacing` apart: the first takes columns 0, 4, 8 and so on.
template <u32 kSpacing>
static HWY_NOINLINE void load_phases(const PlanePair& planes, kernels::ConstBytePtr plane, i32 y,
                                     Stretch stretch, f32* to) {
  if (planes.depth == 8) {
    const u8* bytes = row_of<u8>(planes, plane, mirror(y, planes.height, stretch.repeats));
    return load_byte_phases<kSpacing>(planes, bytes, stretch, to);
  }
  HWY_ALIGN f32 row[4 * kSpacing];
  load_row(planes, plane, y, stretch, row);
  for (std::size_t i = 0; i < stretch.count / 4; i += kLanes) {
    const Real a = load(row + 4 * i);
    const Real b = load(row + 4 * i + kLanes);
    const Real c = load(row + 4 * i + 2 * kLanes);
    const Real d = load(row + 4 * i + 3 * kLanes);
    store(evens(evens(a, b), evens(c, d)), to + i);
    store(evens(odds(a, b), odds(c, d)), to + i + kSpacing);
    store(odds(evens(a, b), evens(c, d)), to + i + 2 * kSpacing);
    store(odds(odds(a, b), odds(c, d)), to + i + 3 * kSpacing);
  }
}

// The last few rows of a stretch, for a filter that slides down it.
template <u32 kRows, u32 kWidth>
class SlidingRows {
 public:
  SlidingRows() {
    for (u32 i = 0; i < kRows; ++i) rows_[i] = storage_[i];
  }

  // Drops the top row, and returns the new bottom one to be filled.
  f32* slide() {
    f32* const dropped = rows_[0];
    UNROLL_FULLY
    for (u32 i = 1; i < kRows; ++i) rows_[i - 1] = rows_[i];
    return rows_[kRows - 1] = dropped;
  }

  std::array<const f32*, kRows> rows() const {
    std::array<const f32*, kRows> copy;
    std::ranges::copy(rows_, copy.begin());
    return copy;
  }

 private:
  HWY_ALIGN_MAX f32 storage_[kRows][kWidth];
  std::array<f32*, kRows> rows_;
};
