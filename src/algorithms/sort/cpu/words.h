// The vectorized loops of the CPU sort. A word is a key's bits as an unsigned integer of the same
// width. A rank is the word that a key maps to, such that ascending ranks give the requested order.
#pragma once

#include <cstddef>

#include "algorithms/sort/cpu/lookahead.h"
#include "algorithms/sort/kernels/key_order.h"

namespace lockstep::sorting {

using kernels::KeyOrder;

// Keys are read in blocks of this many, which stay in the L1 cache.
inline constexpr std::size_t kBlockKeys = 256;

inline u32 rank_of(u32 key, KeyOrder order) { return kernels::rank_32(key, order); }
inline u64 rank_of(u64 key, KeyOrder order) { return kernels::rank_64(key, order); }
inline u32 key_of(u32 rank, KeyOrder order) { return kernels::key_of_rank_32(rank, order); }
inline u64 key_of(u64 rank, KeyOrder order) { return kernels::key_of_rank_64(rank, order); }

template <class Word>
bool ranks_are_keys(KeyOrder order) {
  return order.kind == kernels::kUnsignedKeys && order.descending == 0 &&
         order.bit_count == 8 * sizeof(Word);
}

template <class Word>
struct Bounds {
  Word least;
  Word greatest;
};

// Describes the k smallest words of an array: all those below `word`, and `ties` of those equal to
// it.
template <class Word>
struct Cutoff {
  Word word;
  std::size_t ties;
};

// Flags that say which relations occur between adjacent ranks.
using Trend = unsigned;
inline constexpr Trend kRise = 1;
inline constexpr Trend kFall = 2;
inline constexpr Trend kTie = 4;

// A monotonic map from ranks to buckets. A rank is clamped to `range` and scaled by the shifts.
// Without a CDF, the result is the bucket. With one, it is a fixed-point cell index, at which the
// CDF is interpolated to give a quantile.
template <class Word>
struct BucketRule {
  static constexpr int kCellBits = 12;
  static constexpr int kWithinCellBits = 16;
  static constexpr int kQuantileBits = 16;

  Bounds<Word> range;
  int shift_down = 0;
  int shift_up = 0;
  u32 offset = 0;
  // One linear segment for each cell, packed as `starting quantile << 16 | increase`.
  const u32* cdf = nullptr;
  int quantile_shift = 0;  // From a quantile to a bucket.
};

// An output may be the input of the same type, unless a function says otherwise.
template <class Word>
struct WordOps {
  void (*to_ranks)(const Word* keys, std::size_t count, KeyOrder order, Word* ranks);
  void (*to_keys)(const Word* ranks, std::size_t count, KeyOrder order, Word* keys);
  // Needs count > 0.
  Bounds<Word> (*bounds)(const Word* words, std::size_t count);
  // May stop once it has seen both a rise and a fall.
  Trend (*trend)(const Word* keys, std::size_t count, KeyOrder order);
  // Lists the positions of the keys whose rank is at most `limit`, and returns their number.
  // `streaming` is a hint that few will be found, and that much more will be read after them.
  std::size_t (*find_within)(const Word* keys, std::size_t count, KeyOrder order, Word limit,
                             bool streaming, u32* positions);
  // Takes up to a block. Reads and writes whole vectors: both arrays are padded to a multiple of 16
  // elements.
  void (*to_buckets)(const Word* ranks, std::size_t count, const BucketRule<Word>& rule,
                     u32* buckets);
  // `temp` holds `count` words.
  void (*sort)(const Word* from, std::size_t count, Word* to, Word* temp);
  // Likewise, for a partition's bucket: its words lie within `bounds`, and are often spread evenly.
  void (*sort_bucket)(const Word* from, std::size_t count, Bounds<Word> bounds, Word* to,
                      Word* temp, Lookahead& lookahead);
  // Quickselect: returns the cutoff of the `nth + 1` smallest words. It overwrites `words`.
  Cutoff<Word> (*select)(Word* words, std::size_t count, std::size_t nth);
  // Writes the stable sorting permutation, as 32-bit positions, at the start of `work`, which holds
  // 2 * count + 16 elements. `evenly_spread` is a hint that the ranks are about uniform.
  void (*stable_order)(const Word* ranks, std::size_t count, bool evenly_spread, u64* work);
  // Copies with non-temporal stores, which `finish_streams` fences. Both addresses and the size are
  // multiples of 64.
  void (*stream)(const void* from, std::size_t bytes, void* to);
  void (*finish_streams)();
};

// The loops for the best instruction set that the CPU has.
template <class Word>
const WordOps<Word>& word_ops();
template <>
const WordOps<u32>& word_ops();
template <>
const WordOps<u64>& word_ops();

}  // namespace lockstep::sorting
