// A game with many actions, passes and an observation. Two players pick tickets at once, each of
// which can be picked once a game, and score their numbers modulo 100. A pass adds a bonus for each
// of as many items as there are turns so far, and a second one ends the game.
#ifndef LOCKSTEP_TESTS_APPS_ROLLOUT_GAMES_LOTTERY_H
#define LOCKSTEP_TESTS_APPS_ROLLOUT_GAMES_LOTTERY_H

#define GAME_HAS_MANY_ACTIONS
#define GAME_HAS_OBSERVATION

DIALECT_BEGIN

const u32 kTicketCount = 0u;  // The constants.
const u32 kTurnLimit = 1u;
const u32 kItemsPerTurn = 2u;

const u32 kRandomWord = kFirstGameWord;
const u32 kScoresAt = kFirstGameWord + 2u;
const u32 kBonusWord = kScoresAt + 2u;
const u32 kPickedAt = kBonusWord + 1u;  // A bit for each ticket.

FUNCTION void reseed(Match match, u64 seed) { set_wide(match.state, kRandomWord, seed); }

// The second player sits out every third turn.
FUNCTION bool has_choice(Match match, u32 player) {
  return player == 0u || get(match.state, kTurnWord) % 3u != 2u;
}

// The first player has the even tickets.
FUNCTION bool is_legal(Match match, u32 player, u32 ticket) {
  return ticket % 2u == player &&
         ((get(words_from(match.state, kPickedAt), ticket / 32u) >> (ticket % 32u)) & 1u) == 0u;
}

FUNCTION u32 scripted_action(Match match, u32 player) {
  const u32 tickets = cached_constant(match, kTicketCount);
  const u64 random = get_wide(match.state, kRandomWord);
  set_wide(match.state, kRandomWord, skip_draws(random, 1ul));
  u32 ticket = scale_below(u32(draw_at(random, 0ul)), tickets);
  while (!is_legal(match, player, ticket)) ticket = (ticket + 1u) % tickets;
  return ticket;
}

FUNCTION void take_action(Match match, u32 player, u32 ticket) {
  add(match.state, kPickedAt + ticket / 32u, 1u << (ticket % 32u));
  add(match.state, kScoresAt + player, ticket % 100u);
}

FUNCTION u32 score(Match match, u32 player) { return get(match.state, kScoresAt + player); }

FUNCTION u32 items_in_pass(Match match, u32 pass) {
  return pass == 0u ? get(match.state, kTurnWord) * cached_constant(match, kItemsPerTurn) : 1u;
}

FUNCTION void play_pass(Match match, u32 pass, u32 item) {
  if (pass == 0u) {
    add(match.state, kBonusWord, item * score(match, 0u));
  } else if (get(match.state, kTurnWord) == cached_constant(match, kTurnLimit)) {
    end_game(match, u32(score(match, 1u) > score(match, 0u)), 7u);
  }
}

// The player's own score and the other's, and then 11 bits of each.
FUNCTION void observe(Match match, u32 player, u32 item, ObservationOut seen) {
  add_observed(seen, item, score(match, player ^ item));
  set_observed_bits(seen, 2u + 11u * item, u64(score(match, player ^ item)), 11u);
}

DIALECT_END

#endif
