// Stable ranking of a tile's keys by one digit. Ballots find the lanes of a wave with equal digits,
// as CUDA's match_any would.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_BALLOT_ORDER_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_BALLOT_ORDER_H

#include "algorithms/sort/kernels/tile_digits.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

// For each row, a mask of the wave's lanes whose digit equals this lane's. Split into 32-bit
// halves, so that the upper one is optimized away for waves of up to 32.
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

// Each wave has its own digit histogram. Waves narrower than 32 share one and take turns, since a
// histogram for each would not fit in shared memory.
const u32 kMaxHistograms = 8u;
SHARED_ARRAY(u32, sh_histograms, kMaxHistograms* kDigitValues);

FUNCTION u32 histogram_count() { return min(waves_per_group(), kMaxHistograms); }
FUNCTION u32 waves_per_histogram() { return waves_per_group() / histogram_count(); }

FUNCTION u32 counter_index(u32 digit) {
  return wave_index() / waves_per_histogram() * kDigitValues + digit;
}

const u32 kCounterShift = 16u;

// Returns the key's rank among equal digits in its histogram (low 16 bits) and its counter's index
// (high 16), packed to save a register. Only the highest peer does the atomic add. The shuffle
// waits for it, so rows are counted in order.
FUNCTION u32 rank_among_equal_digits(u32 digit, u32 low_peers, u32 high_peers) {
  const u64 peers = u64(high_peers) << 32 | u64(low_peers);
  const u32 leader = wave_size() > 32u ? highest_bit_wide(peers) : highest_bit(low_peers);
  const u32 peers_before = count_votes_before(peers);
  u32 earlier = 0u;
  if (wave_lane() == leader) {
    const u32 counter = counter_index(digit);
    earlier =
        counter << kCounterShift | shared_atomic_add(sh_histograms[counter], peers_before + 1u);
  }
  return wave_shuffle(earlier, leader) + peers_before;
}

// An exclusive scan of the histograms in digit-major order, which turns each count into its first
// key's position in the sorted tile. Returns the start of digit `group_lane()`.
FUNCTION u32 scan_histograms() {
  u32 counts[kMaxHistograms];
  u32 total = 0u;
  UNROLL
  for (u32 histogram = 0u; histogram < kMaxHistograms; ++histogram) {
    counts[histogram] = 0u;
    if (histogram < histogram_count())
      counts[histogram] = sh_histograms[histogram * kDigitValues + group_lane()];
    total += counts[histogram];
  }
  const u32 digit_start = group_sum(total).before;
  u32 position = digit_start;
  UNROLL
  for (u32 histogram = 0u; histogram < kMaxHistograms; ++histogram) {
    if (histogram < histogram_count())
      sh_histograms[histogram * kDigitValues + group_lane()] = position;
    position += counts[histogram];
  }
  return digit_start;
}

struct TileOrder {
  Words positions;
  u32 digit_start;  // The position of the first key whose digit is `group_lane()`.
};

// Returns each key's position in the tile sorted by digit. Every lane must call it. It contains
// barriers, and the caller must put another between two calls.
FUNCTION TileOrder order_tile(Digits digits, TileShape shape, u32 mask) {
  UNROLL
  for (u32 histogram = 0u; histogram < kMaxHistograms; ++histogram) {
    if (histogram < histogram_count()) sh_histograms[histogram * kDigitValues + group_lane()] = 0u;
  }
  const Peers peers = find_peers(digits, shape, mask);
  group_barrier();

  TileOrder order;
  order.positions = peers.low;  // Reuses the registers: each position overwrites its peer mask.
  for (u32 turn = 0u; turn < waves_per_histogram(); ++turn) {
    if (wave_index() % waves_per_histogram() == turn) {
      UNROLL
      for (u32 row = 0u; row < kRows; ++row) {
        if (is_in_use(shape, row)) {
          order.positions.of[row] = rank_among_equal_digits(
              digit_in_row(digits, row), order.positions.of[row], peers.high.of[row]);
        }
      }
    }
    group_barrier();
  }
  order.digit_start = scan_histograms();
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    const u32 counted = order.positions.of[row];
    if (is_in_use(shape, row)) {
      order.positions.of[row] =
          sh_histograms[counted >> kCounterShift] + counted % (1u << kCounterShift);
    }
  }
  return order;
}

DIALECT_END

#endif
