// Finishes a tile that is in order by its leading bits. Where few keys share those, comparing
// neighbours costs far less than a pass for each remaining digit.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_SETTLE_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_SETTLE_H

#include "algorithms/sort/kernels/tile_exchange.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

const u32 kLongestSettledRun = 8u;

struct Settled {
  Words positions;
  bool succeeded;  // Alike in all lanes. False if too many keys share their leading bits.
};

// Moves `position` past the two ranks at `distance` that are on its wrong side, and returns whether
// either shares its leading bits. Its own rank is read again, which saves a register for each row.
FUNCTION bool compare_neighbours(INOUT(u32) position, u32 index, u32 distance, u32 count,
                                 Item leading) {
  const Item own = sh_exchange[index];
  Item before = ~own;
  Item after = ~own;
  if (index >= distance) before = sh_exchange[index - distance];
  if (index + distance < count) after = sh_exchange[index + distance];
  const bool shares_before = ((before ^ own) & leading) == Item(0);
  const bool shares_after = ((after ^ own) & leading) == Item(0);
  if (shares_before && before > own) --position;
  if (shares_after && after < own) ++position;
  return shares_before || shares_after;
}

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
      if (holds_key(shape, row)) {
        const bool shares = compare_neighbours(settled.positions.of[row], index_at(shape, row),
                                               distance, shape.count, leading);
        run_goes_on = run_goes_on || shares;
      }
    }
  }
  settled.succeeded = group_sum(run_goes_on ? 1u : 0u).total == 0u;
  return settled;
}

DIALECT_END

#endif
