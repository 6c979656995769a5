// A first partition's bins, fitted to a sample of the keys. A window of ranks is cut into equal
// cells, and each bin is an aligned block of them, so its keys share their leading bits as those of
// a digit do. The first and the last bin also take the keys outside the window.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_BIN_MAP_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_BIN_MAP_H

#include "algorithms/sort/kernels/sort_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

struct BinMap {
  u32 shift;       // From a rank to its cell. Zero if the partition takes a digit after all.
  u32 first_cell;  // Of the window.
};

// Every lane of the wave must call it.
FUNCTION BinMap bin_map_at(OptionalPtr words) {
  u32 header = 0u;
  if (wave_lane() == 0u) header = load_or(words, kMapHeaderWord, 0u);
  header = wave_shuffle(header, 0u);
  BinMap map;
  map.shift = header & 0xFFu;
  map.first_cell = header >> 8;
  return map;
}

FUNCTION u32 header_of(BinMap map) { return map.first_cell << 8 | map.shift; }

FUNCTION u32 map_cell(BinMap map, u32 rank) {
  return u32(max(min(i32((rank >> map.shift) - map.first_cell), i32(kMapCells - 1u)), 0));
}

DIALECT_END

#endif
