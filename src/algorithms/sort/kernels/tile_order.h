// Orders a tile by one digit, stably, with ballots to find each key's equals in its wave.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_ORDER_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_ORDER_H

#include "algorithms/sort/kernels/tile_digits.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

// For each row, the lanes of the wave that hold the same digit as this one. In halves, so that a
// wave of 32 pays nothing for the upper one.
struct Peers {
  Words low;
  Words high;
};

FUNCTION Peers find_peers(Digits digits, TileShape shape, u32 mask) {
  Peers peers;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    peers.low.of[row] = ~0u >> (32u - min(wave_size(), 32u));
    peers.high.of[row] = wave_size() > 32u ? ~0u : 0u;
  }
  for (u32 bits = mask; bits != 0u; bits &= bits - 1u) {
    const u32 bit = bits & ~(bits - 1u);
    UNROLL
    for (u32 pack = 0u; pack < kPacks; ++pack) {
      if (pack < shape.packs) {
        UNROLL
        for (u32 i = 0u; i < kRowsPerPack; ++i) {
          const bool is_set = (digits.of_pack[pack] & (bit << shift_in_pack(i))) != 0u;
          const u64 ballot = wave_ballot(is_set);
          const u32 flip = is_set ? 0u : ~0u;
          peers.low.of[pack * kRowsPerPack + i] &= u32(ballot) ^ flip;
          if (wave_size() > 32u) peers.high.of[pack * kRowsPerPack + i] &= u32(ballot >> 32) ^ flip;
        }
      }
    }
  }
  return peers;
}

// Each team has its own counters. It is one wave, or narrow waves that take turns, since counters
// for each of those would not fit in shared memory.
const u32 kMaxTeams = 8u;
SHARED_ARRAY(u32, sh_team_counts, kMaxTeams* kDigitValues);

FUNCTION u32 team_count() { return min(waves_per_group(), kMaxTeams); }
FUNCTION u32 waves_per_team() { return waves_per_group() / team_count(); }

FUNCTION u32 team_counter(u32 digit) {
  return wave_index() / waves_per_team() * kDigitValues + digit;
}

const u32 kCounterShift = 16u;

// How many of the team's earlier keys have this digit, and above that, to save a register, the
// counter. Only the last of the peers adds, and the shuffle waits for it, so rows count in order.
FUNCTION u32 count_in_team(u32 digit, u32 low_peers, u32 high_peers) {
  const u64 peers = u64(high_peers) << 32 | u64(low_peers);
  const u32 leader = wave_size() > 32u ? highest_bit_wide(peers) : highest_bit(low_peers);
  const u32 peers_before = count_votes_before(peers);
  u32 earlier = 0u;
  if (wave_lane() == leader) {
    const u32 counter = team_counter(digit);
    earlier =
        counter << kCounterShift | shared_atomic_add(sh_team_counts[counter], peers_before + 1u);
  }
  return wave_shuffle(earlier, leader) + peers_before;
}

// Turns the counts into the position of each team's first key with each digit.
FUNCTION u32 scan_team_counts() {
  u32 counts[kMaxTeams];
  u32 total = 0u;
  UNROLL
  for (u32 team = 0u; team < kMaxTeams; ++team) {
    counts[team] = 0u;
    if (team < team_count()) counts[team] = sh_team_counts[team * kDigitValues + group_lane()];
    total += counts[team];
  }
  const u32 digit_start = group_sum(total).before;
  u32 position = digit_start;
  UNROLL
  for (u32 team = 0u; team < kMaxTeams; ++team) {
    if (team < team_count()) sh_team_counts[team * kDigitValues + group_lane()] = position;
    position += counts[team];
  }
  return digit_start;
}

struct TileOrder {
  Words positions;
  u32 digit_start;  // The position of the first key whose digit is `group_lane()`.
};

// Every lane must call it. It holds barriers, and another must come between two calls.
FUNCTION TileOrder order_tile(Digits digits, TileShape shape, u32 mask) {
  UNROLL
  for (u32 team = 0u; team < kMaxTeams; ++team) {
    if (team < team_count()) sh_team_counts[team * kDigitValues + group_lane()] = 0u;
  }
  const Peers peers = find_peers(digits, shape, mask);
  group_barrier();

  TileOrder order;
  order.positions = peers.low;  // Each position replaces the peers that it came from.
  for (u32 turn = 0u; turn < waves_per_team(); ++turn) {
    if (wave_index() % waves_per_team() == turn) {
      UNROLL
      for (u32 row = 0u; row < kRows; ++row) {
        if (is_in_use(shape, row)) {
          order.positions.of[row] =
              count_in_team(digit_in_row(digits, row), order.positions.of[row], peers.high.of[row]);
        }
      }
    }
    group_barrier();
  }
  order.digit_start = scan_team_counts();
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    const u32 counted = order.positions.of[row];
    if (is_in_use(shape, row)) {
      order.positions.of[row] =
          sh_team_counts[counted >> kCounterShift] + counted % (1u << kCounterShift);
    }
  }
  return order;
}

DIALECT_END

#endif
