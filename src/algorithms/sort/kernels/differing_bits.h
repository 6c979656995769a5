// Finds the bits in which ranks differ, so that a sort can skip the others.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_DIFFERING_BITS_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_DIFFERING_BITS_H

#include "algorithms/sort/kernels/tile_keys.h"

DIALECT_BEGIN

SHARED_ARRAY(Item, sh_wave_bits, kMaxWavesPerGroup);

FUNCTION Item bits_differing_from(Items ranks, Item other) {
  Item bits = Item(0);
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) bits |= ranks.of[row] ^ other;
  return bits;
}

// A workgroup-wide OR. It contains a barrier, and the caller must put another between two calls.
FUNCTION Item group_or(Item own) {
  Item bits = own;
  for (u32 distance = 1u; distance < wave_size(); distance *= 2u) {
    bits |= wave_shuffle_item(bits, wave_lane() ^ distance);
  }
  if (wave_lane() == 0u) sh_wave_bits[wave_index()] = bits;
  group_barrier();
  for (u32 wave = 0u; wave < waves_per_group(); ++wave) bits |= sh_wave_bits[wave];
  return bits;
}

DIALECT_END

#endif
