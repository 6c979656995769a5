// Sorts up to 16 vectors of words in registers, with Batcher's networks.
//
// The vectors are the rows of a matrix. Its columns are sorted first and then merged in pairs, so
// most comparisons are between whole rows and need no shuffle. A transpose restores memory order.

#if defined(LOCKSTEP_SORT_CPU_NETWORK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_SORT_CPU_NETWORK_INL_H
#undef LOCKSTEP_SORT_CPU_NETWORK_INL_H
#else
#define LOCKSTEP_SORT_CPU_NETWORK_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>

#include "runtime/cpu/compress-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::sorting::HWY_NAMESPACE {
using namespace simd::HWY_NAMESPACE;

// The comparators of the odd-even merge sort of `Rows` inputs.
template <std::size_t Rows>
struct OddEvenMergeSort {
  std::array<std::size_t, Rows * 4> low{};
  std::array<std::size_t, Rows * 4> high{};
  std::size_t size = 0;

  constexpr OddEvenMergeSort() {
    for (std::size_t run = 1; run < Rows; run *= 2) {
      for (std::size_t gap = run; gap > 0; gap /= 2) {
        for (std::size_t row = 0; row + gap < Rows; ++row) {
          const bool same_merge = row / (2 * run) == (row + gap) / (2 * run);
          if (same_merge && ((row & gap) != 0) == (gap != run)) {
            low[size] = row;
            high[size++] = row + gap;
          }
        }
      }
    }
  }
};

// The same vector in lanes of 64 bits.
template <class Word>
using Pairs = hn::Repartition<std::uint64_t, Tag<Word>>;

template <class Word, std::size_t Rows>
class Network {
 public:
  // Needs `Rows / 2` vectors < count <= `Rows` vectors. `from` may be `to`.
  static HWY_NOINLINE void sort(const Word* from, std::size_t count, Word* to) {
    Network network;
    network.load(from, count);
    network.flip_if_signed();
    network.sort_columns(std::make_index_sequence<kColumnSort.size>());
    network.merge_columns<0>();
    network.transpose<1>();
    network.flip_if_signed();
    network.store(count, to);
  }

 private:
  // GCC would compile an implicit one outside the target, which on Arm cannot inline a vector's.
  HWY_INLINE Network() {}

  using V = Vector<Word>;
  static constexpr Tag<Word> kTag{};
  static constexpr std::size_t kColumns = kLanes<Word>;
  static constexpr std::size_t kLevels = std::countr_zero(kColumns);
  static constexpr std::size_t kSquare = std::min(Rows, kColumns);
  static constexpr OddEvenMergeSort<Rows> kColumnSort{};
  // Without AVX-512, a shuffle or blend is cheaper with a fixed pattern than with a table or mask.
  static constexpr bool kNarrow = HWY_TARGET > HWY_AVX3;
  // Before AVX-512, x86 compares 64-bit lanes only as signed, so the rows hold their top bits
  // flipped.
  static constexpr bool kSigned = kNarrow && HWY_ARCH_X86 && sizeof(Word) == 8;

  // The bit of the lane index that separates the two halves of a merge at this level. Levels first
  // use the bits that the transpose leaves in the lane index, since in the output's order those are
  // less significant than the bits that it moves to the row index.
  static constexpr std::size_t lane_bit(std::size_t level) {
    return std::size_t{1} << ((level + std::countr_zero(kSquare)) % kLevels);
  }
  static constexpr std::size_t lane_bits_through(std::size_t level) {
    return lane_bit(level) | (level == 0 ? 0 : lane_bits_through(level - 1));
  }

  // Lane i takes lane i ^ Bits.
  template <std::size_t Bits>
  static HWY_INLINE V swap_lanes(V row) {
    if constexpr (Bits == 0) {
      return row;
    } else if constexpr (Bits == 1) {
      return hn::Reverse2(kTag, row);
    } else if constexpr (Bits * sizeof(Word) == 8) {
      return hn::BitCast(kTag, hn::Reverse2(Pairs<Word>(), hn::BitCast(Pairs<Word>(), row)));
    } else if constexpr (kNarrow && Bits * sizeof(Word) == 12) {
      return hn::Reverse4(kTag, row);
    } else if constexpr (kNarrow && Bits * sizeof(Word) >= 16) {
      return hn::SwapAdjacentBlocks(swap_lanes<Bits - 16 / sizeof(Word)>(row));
    } else {
      const V lanes = hn::Xor(lane_numbers(), hn::Set(kTag, Word{Bits}));
      return hn::TableLookupLanes(row, hn::IndicesFromVec(kTag, lanes));
    }
  }

  static HWY_INLINE V lane_numbers() {
    HWY_ALIGN static constexpr Word kNumbers[] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                  8, 9, 10, 11, 12, 13, 14, 15};
    return hn::Load(kTag, kNumbers);
  }

  template <std::size_t Bit>
  static HWY_INLINE V blend(V where_clear, V where_set) {
    if constexpr (kNarrow && Bit == 1) {
      return hn::OddEven(where_set, where_clear);
    } else if constexpr (kNarrow && Bit * sizeof(Word) == 8) {
      return hn::BitCast(kTag, hn::OddEven(hn::BitCast(Pairs<Word>(), where_set),
                                           hn::BitCast(Pairs<Word>(), where_clear)));
    } else if constexpr (kNarrow) {
      return hn::OddEvenBlocks(where_set, where_clear);
    } else {
      const auto is_set = hn::TestBit(lane_numbers(), hn::Set(kTag, Word{Bit}));
      return hn::IfThenElse(is_set, where_set, where_clear);
    }
  }

  HWY_INLINE void flip_if_signed() {
    if constexpr (kSigned) {
#pragma GCC unroll 16
      for (V& row : rows_) row = hn::Xor(row, hn::Set(kTag, Word{1} << 63));
    }
  }

  static HWY_INLINE void compare_exchange(V& low, V& high) {
    if constexpr (kSigned) {
      // There is no 64-bit minimum either, and a masked XOR swap is cheaper than two blends.
      const hn::RebindToSigned<Tag<Word>> as_signed;
      const auto swaps = hn::Gt(hn::BitCast(as_signed, low), hn::BitCast(as_signed, high));
      const V change =
          hn::And(hn::Xor(low, high), hn::BitCast(kTag, hn::VecFromMask(as_signed, swaps)));
      low = hn::Xor(low, change);
      high = hn::Xor(high, change);
    } else {
      const V least = hn::Min(low, high);
      high = hn::Max(low, high);
      low = least;
    }
  }

  template <std::size_t... Step>
  HWY_INLINE void sort_columns(std::index_sequence<Step...>) {
    (compare_exchange(rows_[kColumnSort.low[Step]], rows_[kColumnSort.high[Step]]), ...);
  }

  // Bitonic merges of adjacent groups of 2^Level columns, and then of the larger groups.
  template <std::size_t Level>
  HWY_INLINE void merge_columns() {
    if constexpr (Level < kLevels) {
      order_mirrored<lane_bits_through(Level), lane_bit(Level)>();
      order_lanes<Level>();
      order_rows<Rows / 2>();
      merge_columns<Level + 1>();
    }
  }

  template <std::size_t Mirror, std::size_t UpperHalf>
  HWY_INLINE void order_mirrored() {
#pragma GCC unroll 16
    for (std::size_t row = 0; row < (Rows + 1) / 2; ++row) {
      V low = rows_[row];
      V high = swap_lanes<Mirror>(rows_[Rows - 1 - row]);
      compare_exchange(low, high);
      rows_[Rows - 1 - row] = swap_lanes<Mirror>(blend<UpperHalf>(high, low));
      rows_[row] = blend<UpperHalf>(low, high);
    }
  }

  template <std::size_t Levels>
  HWY_INLINE void order_lanes() {
    if constexpr (Levels > 0) {
      constexpr std::size_t kBit = lane_bit(Levels - 1);
#pragma GCC unroll 16
      for (V& row : rows_) {
        V partner = swap_lanes<kBit>(row);
        compare_exchange(row, partner);
        row = blend<kBit>(row, partner);
      }
      order_lanes<Levels - 1>();
    }
  }

  template <std::size_t Gap>
  HWY_INLINE void order_rows() {
    if constexpr (Gap > 0) {
#pragma GCC unroll 16
      for (std::size_t row = 0; row < Rows; ++row) {
        if ((row & Gap) == 0) compare_exchange(rows_[row], rows_[row | Gap]);
      }
      order_rows<Gap / 2>();
    }
  }

  // One step of the transpose: swaps the lanes of `upper` whose index has `Bit` set with the lanes
  // of `lower` whose index has it clear.
  template <std::size_t Bit>
  static HWY_INLINE void exchange_lanes(V& upper, V& lower) {
    const V first = upper;
    const V second = lower;
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kNarrow && Bit * sizeof(Word) == 8) {
      const Pairs<Word> pairs;
      const auto first_pairs = hn::BitCast(pairs, first);
      const auto second_pairs = hn::BitCast(pairs, second);
      upper = hn::BitCast(kTag, hn::InterleaveLower(pairs, first_pairs, second_pairs));
      lower = hn::BitCast(kTag, hn::InterleaveUpper(pairs, first_pairs, second_pairs));
      return;
    } else if constexpr (kNarrow && Bit * sizeof(Word) == 16) {
      upper = hn::ConcatLowerLower(kTag, second, first);
      lower = hn::ConcatUpperUpper(kTag, second, first);
      return;
    }
#endif
    upper = blend<Bit>(first, swap_lanes<Bit>(second));
    lower = blend<Bit>(swap_lanes<Bit>(first), second);
  }

  // Transposes each square block of the matrix, by swapping one bit of the row index with one of
  // the lane index at a time.
  template <std::size_t Bit>
  HWY_INLINE void transpose() {
    if constexpr (Bit < kSquare) {
#pragma GCC unroll 16
      for (std::size_t row = 0; row < Rows; ++row) {
        if ((row & Bit) == 0) exchange_lanes<Bit>(rows_[row], rows_[row | Bit]);
      }
      transpose<Bit * 2>();
    }
  }

  // The row that holds the given vector of the output, once the squares are transposed.
  static constexpr std::size_t row_of(std::size_t vector) {
    constexpr std::size_t kSquares = Rows / kSquare;
    return vector % kSquares * kSquare + vector / kSquares;
  }

  // Lanes past `count` are padded with the largest word, so that they sort to the end.
  HWY_INLINE void load(const Word* from, std::size_t count) {
    const V padding = hn::Set(kTag, std::numeric_limits<Word>::max());
    if constexpr (Rows == 1) {
#if HWY_MEM_OPS_MIGHT_FAULT
      HWY_ALIGN Word padded[kColumns];
      hn::Store(padding, kTag, padded);
      std::copy_n(from, count, padded);
      rows_[0] = hn::Load(kTag, padded);
#else
      const auto present = hn::FirstN(kTag, count);
      rows_[0] = hn::IfThenElse(present, hn::MaskedLoad(present, kTag, from), padding);
#endif
    } else {
#pragma GCC unroll 16
      for (std::size_t row = 0; row < Rows; ++row) {
        const std::size_t wanted = row * kColumns;
        if (row < Rows / 2) {
          rows_[row] = hn::LoadU(kTag, from + wanted);
        } else {
          const std::size_t start = std::min(wanted, count - kColumns);
          const auto seen_before = hn::FirstN(kTag, wanted - start);
          rows_[row] = hn::IfThenElse(seen_before, padding, hn::LoadU(kTag, from + start));
        }
      }
    }
  }

  HWY_INLINE void store(std::size_t count, Word* to) const {
    constexpr std::size_t kWhole = Rows / 2;
#pragma GCC unroll 16
    for (std::size_t vector = 0; vector < kWhole; ++vector) {
      hn::StoreU(rows_[row_of(vector)], kTag, to + vector * kColumns);
    }
#if HWY_MEM_OPS_MIGHT_FAULT
    HWY_ALIGN Word rest[(Rows - kWhole) * kColumns];
#pragma GCC unroll 16
    for (std::size_t vector = kWhole; vector < Rows; ++vector) {
      hn::Store(rows_[row_of(vector)], kTag, rest + (vector - kWhole) * kColumns);
    }
    std::memcpy(to + kWhole * kColumns, rest, (count - kWhole * kColumns) * sizeof(Word));
#else
#pragma GCC unroll 16
    for (std::size_t vector = kWhole; vector < Rows; ++vector) {
      const std::size_t start = std::min(vector * kColumns, count);
      hn::BlendedStore(rows_[row_of(vector)], hn::FirstN(kTag, count - start), kTag, to + start);
    }
#endif
  }

  V rows_[Rows];
};

template <class Word>
inline constexpr std::size_t kNetworkWords = 16 * kLanes<Word>;

// Needs count <= kNetworkWords. `from` may be `to`.
template <class Word>
HWY_INLINE void network_sort(const Word* from, std::size_t count, Word* to) {
  if (count > 8 * kLanes<Word>) return Network<Word, 16>::sort(from, count, to);
  if (count > 4 * kLanes<Word>) return Network<Word, 8>::sort(from, count, to);
  if (count > 2 * kLanes<Word>) return Network<Word, 4>::sort(from, count, to);
  if (count > kLanes<Word>) return Network<Word, 2>::sort(from, count, to);
  if (count > 0) Network<Word, 1>::sort(from, count, to);
}

}  // namespace lockstep::sorting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
