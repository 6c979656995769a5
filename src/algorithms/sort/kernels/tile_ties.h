// Finishes a tile that is sorted by a prefix of its bits. If few keys are tied on that prefix,
// ranking them by comparison with their neighbours costs far less than a radix pass for each
// remaining digit.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_TIES_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_TIES_H

#include "algorithms/sort/kernels/tile_exchange.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

const u32 kMaxTiedKeys = 8u;

struct SortedTies {
  Words positions;
  bool succeeded;  // Uniform across the workgroup. False if over kMaxTiedKeys keys share a prefix.
};

// Compares a key with its neighbours at `distance` on both sides, and moves `position` by one for
// each inversion. Returns whether either has the same prefix. The key is reloaded from shared
// memory, which saves a register per row.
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

// The tile must be sorted by the bits from `shift` up. Every lane must call it. It starts and ends
// with a barrier, so `sh_exchange` is free on return.
FUNCTION SortedTies sort_ties(Items ranks, TileShape shape, u32 shift) {
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (holds_key(shape, row)) sh_exchange[index_at(shape, row)] = ranks.of[row];
  }
  group_barrier();

  const Item leading = ~Item(0) << shift;
  SortedTies ties;
  ties.positions = own_indices(shape);
  bool run_goes_on = true;
  for (u32 distance = 1u; distance <= kMaxTiedKeys && run_goes_on; ++distance) {
    run_goes_on = false;
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      if (holds_key(shape, row)) {
        const bool shares = compare_neighbours(ties.positions.of[row], index_at(shape, row),
                                               distance, shape.count, leading);
        run_goes_on = run_goes_on || shares;
      }
    }
  }
  ties.succeeded = group_sum(run_goes_on ? 1u : 0u).total == 0u;
  return ties;
}

DIALECT_END

#endif
