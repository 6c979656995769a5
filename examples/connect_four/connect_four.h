// Connect Four in the kernel dialect: all that a game needs for batched rollouts and tree search.
// A player's discs are one bit each, seven to a column, so that the top bit of each stays empty.
#ifndef LOCKSTEP_EXAMPLES_CONNECT_FOUR_H
#define LOCKSTEP_EXAMPLES_CONNECT_FOUR_H

#define GAME_HAS_OBSERVATION

DIALECT_BEGIN

const u32 kDiscsWord = kFirstGameWord;  // Two words for each player.
const u32 kRandomWord = kDiscsWord + 4u;
const u32 kColumns = 7u;
const u32 kRows = 6u;
const u32 kConnected = 1u;
const u32 kBoardFull = 2u;

FUNCTION u64 discs_of(Match match, u32 player) {
  return get_wide(match.state, kDiscsWord + 2u * player);
}
FUNCTION u64 all_discs(Match match) { return discs_of(match, 0u) | discs_of(match, 1u); }

FUNCTION bool has_line(u64 discs, u32 step) {
  const u64 pairs = discs & (discs >> step);
  return (pairs & (pairs >> (2u * step))) != 0ul;
}

// A bit for each column. The product moves bit 7c to bit 36 + c.
FUNCTION u32 row_of(u64 discs, u32 row) {
  return u32((((discs >> row) & 0x40810204081ul) * 0x1041041041ul) >> 36) & 127u;
}

FUNCTION void reseed(Match match, u64 seed) { set_wide(match.state, kRandomWord, seed); }

FUNCTION u32 legal_actions(Match match, u32 player) {
  return row_of(~all_discs(match), kRows - 1u) * u32(get(match.state, kTurnWord) % 2u == player);
}

// Any legal column.
FUNCTION u32 scripted_action(Match match, u32 player, u32 legal) {
  const u64 random = get_wide(match.state, kRandomWord);
  set_wide(match.state, kRandomWord, skip_draws(random, 1ul));
  const u32 skipped = scale_below(u32(draw_at(random, 0ul) >> (32u * player)), popcount(legal));
  for (u32 i = 1u; i < kColumns; ++i) legal &= legal - u32(i <= skipped);
  return lowest_bit(legal);
}

FUNCTION void take_action(Match match, u32 player, u32 column) {
  const u64 lowest_free = (all_discs(match) + (1ul << (7u * column))) & ~all_discs(match);
  const u64 discs = discs_of(match, player) | lowest_free;
  set_wide(match.state, kDiscsWord + 2u * player, discs);
  if (has_line(discs, 1u) || has_line(discs, 6u) || has_line(discs, 7u) || has_line(discs, 8u)) {
    end_game(match, player, kConnected);
  } else if (get(match.state, kTurnWord) == kRows * kColumns) {
    end_game(match, kNoWinner, kBoardFull);
  }
}

FUNCTION u32 score(Match match, u32 player) {
  return u32(is_over(match) && get(match.state, kWinnerWord) == player);
}

// Two planes of rows, from the bottom: the player's discs, and the other's.
FUNCTION void observe(Match match, u32 player, u32 item, ObservationOut seen) {
  for (u32 plane = item; plane < 2u; ++plane) {
    u64 rows = 0ul;
    for (u32 row = 0u; row < kRows; ++row) {
      rows |= u64(row_of(discs_of(match, player ^ plane), row)) << (row * kColumns);
    }
    set_observed_bits(seen, plane * kRows * kColumns, rows, kRows * kColumns);
  }
}

DIALECT_END

#endif
