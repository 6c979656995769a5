// Packs the chosen lanes of a vector of words. Highway 1.0.3 has this, but slowly: GCC copies its
// look-up tables to the stack on every call, and its compressing store is microcoded on Zen 4.

#if defined(LOCKSTEP_RUNTIME_CPU_COMPRESS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_RUNTIME_CPU_COMPRESS_INL_H
#undef LOCKSTEP_RUNTIME_CPU_COMPRESS_INL_H
#else
#define LOCKSTEP_RUNTIME_CPU_COMPRESS_INL_H
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace lockstep::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Word>
using Tag = hn::ScalableTag<Word>;
template <class Word>
using Vector = hn::Vec<Tag<Word>>;
template <class Word>
inline constexpr std::size_t kLanes = hn::MaxLanes(Tag<Word>());

// One bit for each lane, the first lane's lowest.
using LaneSet = std::uint32_t;
template <class Word>
inline constexpr LaneSet kAllLanes = (LaneSet{1} << kLanes<Word>)-1;

template <class Word>
HWY_INLINE LaneSet lanes_of(hn::Mask<Tag<Word>> mask) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return mask.raw;
#else
  static_assert(kLanes<Word> <= 8);
  std::uint8_t bits[8];
  hn::StoreMaskBits(Tag<Word>(), mask, bits);
  return bits[0];
#endif
}

// For each set of lanes, the 32-bit pieces that make up those lanes.
template <class Word>
struct CompressTable {
  static constexpr std::size_t kPiecesInWord = sizeof(Word) / 4;
  HWY_ALIGN std::uint32_t pieces[kAllLanes<Word> + 1][kLanes<std::uint32_t>]{};

  constexpr CompressTable() {
    for (LaneSet chosen = 0; chosen <= kAllLanes<Word>; ++chosen) {
      std::size_t filled = 0;
      for (std::uint32_t piece = 0; piece < kLanes<std::uint32_t>; ++piece) {
        if ((chosen >> (piece / kPiecesInWord) & 1) != 0) pieces[chosen][filled++] = piece;
      }
    }
  }
};

template <class Word>
HWY_INLINE Vector<Word> compress(Vector<Word> words, [[maybe_unused]] LaneSet chosen) {
#if HWY_TARGET == HWY_SCALAR
  return words;
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // The zeroing forms wait for their destination on Zen 4; these merge into the source instead.
  if constexpr (sizeof(Word) == 4) {
    return {_mm512_mask_compress_epi32(words.raw, static_cast<__mmask16>(chosen), words.raw)};
  } else {
    return {_mm512_mask_compress_epi64(words.raw, static_cast<__mmask8>(chosen), words.raw)};
  }
#else
  static constexpr CompressTable<Word> kTable;
  constexpr Tag<std::uint32_t> kPieces;
  const auto order = hn::IndicesFromVec(kPieces, hn::Load(kPieces, kTable.pieces[chosen]));
  return hn::BitCast(Tag<Word>(), hn::TableLookupLanes(hn::BitCast(kPieces, words), order));
#endif
}

// Writes a whole vector at `to`, the chosen lanes first, and returns where those end.
template <class Word>
HWY_INLINE Word* append(Vector<Word> words, LaneSet chosen, Word* to) {
  hn::StoreU(compress<Word>(words, chosen), Tag<Word>(), to);
  return to + hwy::PopCount(chosen);
}

}  // namespace lockstep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
