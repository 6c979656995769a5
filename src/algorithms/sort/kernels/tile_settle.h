// Finishes a tile that is in order by its leading bits. Where few keys share those, comparing
// neighbours costs far less than a pass for each remaining digit.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_SETTLE_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_SETTLE_H

#include "algorithms/sort/kernels/differing_bits.h"
#include "algorithms/sort/kernels/tile_exchange.h"

DIALECT_BEGIN

const u32 kLongestSettledRun = 8u;

struct Settled {
  Words positions;
  bool succeeded;  // Alike in all lanes. False if too many keys share their leading bits.
};

// The tile is in order by the bits from `shift` up. Every lane must call it. It starts with a
// barrier, and no lane reads the exchange after its last one.
FUNCTION Settled settle_tile(Items ranks, TileShape shape, u32 shift) {
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (holds_key(shape, row)) sh_exchange[index_at(shape, row)] = ranks.of[row];
  }
  group_barrier();

  const Item leading = ~Item(0) << shift;
  Settled settled;
  settled.positions = own_indices(shape);
  bool run_goes_on = true;
  for (u32 distance = 1u; distance <= kLongestSettledRun && run_goes_on; ++distance) {
    run_goes_on = false;
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      const u32 index = index_at(shape, row);
      const Item own = ranks.of[row];
      Item before = ~own;
      Item after = ~own;
      if (holds_key(shape, row) && index >= distance) before = sh_exchange[index - distance];
      if (holds_key(shape, row) && index + distance < shape.count) {
        after = sh_exchange[index + distance];
      }
      const bool shares_before = ((before ^ own) & leading) == Item(0);
      const bool shares_after = ((after ^ own) & leading) == Item(0);
      if (shares_before && before > own) --settled.positions.of[row];
      if (shares_after && after < own) ++settled.positions.of[row];
      run_goes_on = run_goes_on || shares_before || shares_after;
    }
  }
  settled.succeeded = group_or(run_goes_on ? Item(1) : Item(0)) == Item(0);
  return settled;
}

DIALECT_END

#endif
