// The vector loops of the CPU path. Keys of any type are held as unsigned words of their width.
#pragma once

#include <cstddef>

#include "algorithms/sort/kernels/key_order.h"

namespace lockstep::sorting {

using kernels::KeyOrder;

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

// The least words of an array: all those below `word`, and `ties` of those equal to it.
template <class Word>
struct Cutoff {
  Word word;
  std::size_t ties;
};

// What is found from one rank to the next, as a set of bits.
using Steps = unsigned;
inline constexpr Steps kRise = 1;
inline constexpr Steps kFall = 2;
inline constexpr Steps kTie = 4;

// Gives each rank a bucket, and never a lower one to a higher rank. The rank, clamped to `range`,
// is first scaled to a place. Without a curve, the place is the bucket.
template <class Word>
struct BucketRule {
  static constexpr int kCellBits = 12;
  static constexpr int kWithinCellBits = 16;
  static constexpr int kHeightBits = 16;

  Bounds<Word> range;
  int shift_down = 0;
  int shift_up = 0;
  u32 offset = 0;
  // A rising line through each cell of places: its height at the start, above how much it climbs.
  const u32* curve = nullptr;
  int height_shift = 0;  // From a height to a bucket.
};

// An output may be the input of the same type, unless a function says otherwise.
template <class Word>
struct WordOps {
  void (*to_ranks)(const Word* keys, std::size_t count, KeyOrder order, Word* ranks);
  void (*to_keys)(const Word* ranks, std::size_t count, KeyOrder order, Word* keys);
  // Needs count > 0.
  Bounds<Word> (*bounds)(const Word* words, std::size_t count);
  // May stop once it has seen both a rise and a fall.
  Steps (*steps)(const Word* keys, std::size_t count, KeyOrder order);
  // Lists the positions of the keys whose rank is at most `limit`, and returns their number.
  // `streaming` is a hint that few will be found, and that much more will be read after them.
  std::size_t (*find_within)(const Word* keys, std::size_t count, KeyOrder order, Word limit,
                             bool streaming, u32* positions);
  // Reads and writes whole vectors: both arrays are padded to a multiple of 16 elements.
  void (*to_buckets)(const Word* ranks, std::size_t count, const BucketRule<Word>& rule,
                     u32* buckets);
  // `spare` holds `count` words.
  void (*sort)(const Word* from, std::size_t count, Word* to, Word* spare);
  // Where sorting would end the first `place + 1` words. It scrambles `words`.
  Cutoff<Word> (*select)(Word* words, std::size_t count, std::size_t place);
  // Leaves at the start of `work` the 32-bit positions of the ranks in stable order. `work` holds
  // 2 * count + 16 elements. `evenly_spread` is a hint that the ranks fill their range.
  void (*stable_order)(const Word* ranks, std::size_t count, bool evenly_spread, u64* work);
  // Copies past the cache. Both addresses and the size are multiples of 64.
  void (*stream)(const void* from, std::size_t bytes, void* to);
  void (*finish_streams)();
};

// For the best vectors that the CPU has.
template <class Word>
const WordOps<Word>& word_ops();
template <>
const WordOps<u32>& word_ops();
template <>
const WordOps<u64>& word_ops();

}  // namespace lockstep::sorting
