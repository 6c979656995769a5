// The bin of each of a lane's keys in a partition: its digit, or its entry in the bin map.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_BINS_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_BINS_H

#include "algorithms/sort/kernels/bin_map.h"
#include "algorithms/sort/kernels/tasks.h"
#include "algorithms/sort/kernels/tile_keys.h"

DIALECT_BEGIN

// Only 32-bit keys have a map.
SHARED_ARRAY(u32, sh_map_bins, ITEM_BITS == 32 ? kMapBinWords : 1u);

// Stages the map in shared memory, if it is in use. The caller must put a barrier after it.
FUNCTION BinMap load_bin_map(OptionalPtr words) {
  BinMap map = bin_map_at(words);
  if (ITEM_BITS != 32) map.shift = 0u;
  if (map.shift != 0u) {
    for (u32 i = group_lane(); i < kMapBinWords; i += kGroupSize) {
      sh_map_bins[i] = load_or(words, i, 0u);
    }
  }
  return map;
}

// `bits` come from `ordered_bits`.
FUNCTION Words digits_in(Items bits, KeyOrder order, Digit digit) {
  Words digits;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    digits.of[row] = u32(bits.of[row] >> (digit.shift + order.begin_bit)) & digit.mask;
  }
  return digits;
}

FUNCTION Words bins_of(Items bits, KeyOrder order, Digit digit, BinMap map) {
  if (map.shift == 0u) return digits_in(bits, order, digit);
  Words bins;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    const u32 cell = map_cell(map, u32(bits.of[row]));
    bins.of[row] = (sh_map_bins[cell / 4u] >> (cell * 8u % 32u)) & (kDigitValues - 1u);
  }
  return bins;
}

FUNCTION Words with_padding(Words words, TileShape shape, u32 padding) {
  if (is_full(shape)) return words;
  Words padded;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    padded.of[row] = holds_key(shape, row) ? words.of[row] : padding;
  }
  return padded;
}

DIALECT_END

#endif
