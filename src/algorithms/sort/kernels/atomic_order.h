// Ranking of a tile's keys by one digit, with shared-memory atomics.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_ATOMIC_ORDER_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_ATOMIC_ORDER_H

#include "algorithms/sort/kernels/tile_bins.h"
#include "algorithms/sort/kernels/tile_exchange.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

const u32 kPlaceDigitShift = 16u;

struct TileOrder {
  Words places;     // `digit << kPlaceDigitShift | position`, packed to save registers.
  u32 digit_start;  // The position of the first key whose digit is `group_lane()`.
};

FUNCTION Words positions_in(TileOrder order) {
  Words positions;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    positions.of[row] = order.places.of[row] % (1u << kPlaceDigitShift);
  }
  return positions;
}

// A team is 16 consecutive lanes, with a histogram of its own in `sh_exchange`. A counter's low
// half counts keys, and its high half adds up their lanes' bits. So the change that a row makes to
// a counter shows which lanes have its digit, whatever order their atomics ran in.
const u32 kTeamBits = 4u;
const u32 kTeamSize = 1u << kTeamBits;
const u32 kTeams = kGroupSize / kTeamSize;
const u32 kCountMask = (1u << kTeamSize) - 1u;
// One more than the digits, so that teams with the same digit use different banks.
const u32 kHistogramWords = kDigitValues + 1u;

// Narrower waves cannot meet as a team, so every lane of the workgroup must call it.
FUNCTION void team_barrier() {
  if (wave_size() >= kTeamSize) {
    wave_barrier();
  } else {
    group_barrier();
  }
}

// An exclusive scan of the histograms in digit-major order. High halves carry only upwards, so the
// sums can leave them in. Returns the start of digit `group_lane()`.
FUNCTION u32 scan_team_histograms() {
  u32 total = 0u;
  UNROLL
  for (u32 team = 0u; team < kTeams; ++team) {
    total += sh_exchange[team * kHistogramWords + group_lane()];
  }
  const u32 digit_start = group_sum(total).before;
  u32 position = digit_start;
  UNROLL
  for (u32 team = 0u; team < kTeams; ++team) {
    const u32 count = sh_exchange[team * kHistogramWords + group_lane()];
    sh_exchange[team * kHistogramWords + group_lane()] = position & kCountMask;
    position += count;
  }
  return digit_start & kCountMask;
}

// Each key's position in the tile sorted stably by digit. The shape must be striped by teams, and
// padding must have the highest digit. `sh_exchange` must be free, and is so again on return.
FUNCTION TileOrder order_stably(Words digits, TileShape shape) {
  const u32 histogram = group_lane() / kTeamSize * kHistogramWords;
  const u32 team_lane = group_lane() % kTeamSize;
  UNROLL
  for (u32 i = 0u; i < kDigitValues; i += kTeamSize) sh_exchange[histogram + i + team_lane] = 0u;
  team_barrier();

  const u32 own_bit = (1u << kTeamSize) << team_lane;
  TileOrder order;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    order.places.of[row] = 0u;
    if (is_in_use(shape, row)) {
      const u32 counter = histogram + digits.of[row];
      const u32 before = sh_exchange[counter];
      team_barrier();
      shared_atomic_add(sh_exchange[counter], own_bit + 1u);
      team_barrier();
      const u32 lower_peers = (sh_exchange[counter] - before) & (own_bit - (1u << kTeamSize));
      order.places.of[row] =
          (digits.of[row] << kPlaceDigitShift) + (before & kCountMask) + popcount(lower_peers);
    }
  }
  group_barrier();
  order.digit_start = scan_team_histograms();
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (is_in_use(shape, row)) {
      order.places.of[row] += sh_exchange[histogram + (order.places.of[row] >> kPlaceDigitShift)];
    }
  }
  group_barrier();
  return order;
}

DIALECT_END

#endif
