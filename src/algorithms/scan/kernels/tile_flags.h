// A tile is wave-striped: each wave owns a contiguous range and reads it in rows of one item per
// lane. Loads coalesce, and a ballot ranks the items of a row in order.
#ifndef LOCKSTEP_ALGORITHMS_SCAN_KERNELS_TILE_FLAGS_H
#define LOCKSTEP_ALGORITHMS_SCAN_KERNELS_TILE_FLAGS_H

#include "algorithms/scan/kernels/scan_args.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

FUNCTION u32 index_in_row(Launch launch, u32 row) {
  return launch.group * kScanTileItems + (wave_index() * kScanItemsPerLane + row) * wave_size() +
         wave_lane();
}

// Bit r is set if this lane's item in row r is flagged.
FUNCTION u32 load_flag_bits(Launch launch, ConstBytePtr flags, u32 count) {
  u32 bits = 0u;
  UNROLL
  for (u32 row = 0u; row < kScanItemsPerLane; ++row) {
    const u32 index = index_in_row(launch, row);
    if (index < count && load(flags, index) != 0u) bits |= 1u << row;
  }
  return bits;
}

DIALECT_END

#endif
