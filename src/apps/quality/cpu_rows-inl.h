// Part of cpu_tiles.cpp: reading stretches of a plane's rows as floats, mirrored past its edges.

template <class D>
HWY_API hn::Vec<D> load_integers(D d, const u8* from, u32 /*depth*/) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<u8, D>(), from));
}

template <class D>
HWY_API hn::Vec<D> load_integers(D d, const std::uint16_t* from, u32 depth) {
  return hn::Min(hn::PromoteTo(d, hn::LoadU(hn::Rebind<std::uint16_t, D>(), from)),
                 hn::Set(d, (1 << depth) - 1));
}

// Columns of a plane, which may lie outside it.
struct Stretch {
  i32 first;
  u32 count;
  u32 repeats;
};

// `fetch(d, column)` gives the floats from a column on, for a whole vector or for one lane.
template <class Fetch>
HWY_API void fill_stretch(Stretch stretch, u32 width, const Fetch fetch, f32* HWY_RESTRICT to) {
  const auto count = static_cast<i32>(stretch.count);
  const i32 lanes = kLanes;
  const i32 begin = std::clamp(-stretch.first, 0, count);
  i32 end = std::clamp(static_cast<i32>(width) - stretch.first, begin, count);
  if (end - begin >= lanes) {
    // Overlapping the first and last vectors keeps the other stores aligned.
    store(fetch(Reals(), stretch.first + begin), to + begin);
    for (std::ptrdiff_t i = begin / lanes * lanes + lanes; i < end - lanes; i += lanes) {
      store(fetch(Reals(), stretch.first + i), to + i);
    }
    store(fetch(Reals(), stretch.first + end - lanes), to + end - lanes);
  } else {
    end = begin;
  }
  for (i32 i = begin == 0 ? end : 0; i < count; i = i + 1 == begin ? end : i + 1) {
    const u32 column = mirror(stretch.first + i, width, stretch.repeats);
    to[i] = hn::GetLane(fetch(hn::CappedTag<f32, 1>(), column));
  }
}

template <class Sample>
struct FetchSamples {
  template <class D>
  HWY_INLINE hn::Vec<D> operator()(D d, std::size_t column) const {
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
HWY_API const Sample* row_of(const PlanePair& planes, kernels::ConstBytePtr plane, u32 y) {
  return reinterpret_cast<const Sample*>(plane.address) + std::size_t{y} * planes.stride;
}

template <class Sample>
HWY_API void load_row_of(const PlanePair& planes, kernels::ConstBytePtr plane, u32 y,
                         Stretch stretch, f32* to) {
  const Sample* row = row_of<Sample>(planes, plane, y);
  // A tile is too narrow for the processor to see that the rows below come next.
  const auto ahead = reinterpret_cast<std::uintptr_t>(row) +
                     sizeof(Sample) * (std::size_t{4} * planes.stride + stretch.first);
  for (std::size_t byte = 0; byte < stretch.count * sizeof(Sample) + 63; byte += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + byte));
  }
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
