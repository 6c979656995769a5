// Nim with one heap, written as the first release's games were: take one to three, and whoever
// takes the last wins. Its helpers have names that the engine must leave to games.
#ifndef LOCKSTEP_TESTS_APPS_ROLLOUT_GAMES_NIM_H
#define LOCKSTEP_TESTS_APPS_ROLLOUT_GAMES_NIM_H

DIALECT_BEGIN

const u32 kTakenWord = kFirstGameWord;
const u32 kRandomWord = kFirstGameWord + 1u;

FUNCTION u32 constant(Match match, u32 index) {
  return load(constants_from(match.constants, index), 0u);
}
FUNCTION u32 observe(Match match) { return constant(match, 0u) - get(match.state, kTakenWord); }
FUNCTION bool has_choice(Match match, u32 player) {
  return get(match.state, kTurnWord) % 2u == player;
}
FUNCTION bool is_legal(Match match, u32 player, u32 action) {
  return has_choice(match, player) && action < observe(match);
}

FUNCTION u32 legal_actions(Match match, u32 player) {
  return u32(is_legal(match, player, 0u)) | (u32(is_legal(match, player, 1u)) << 1) |
         (u32(is_legal(match, player, 2u)) << 2);
}

FUNCTION u32 scripted_action(Match match, u32 player, u32 legal) {
  const u64 random = get_wide(match.state, kRandomWord);
  set_wide(match.state, kRandomWord, skip_draws(random, 1ul));
  return scale_below(u32(draw_at(random, u64(player))), popcount(legal));
}

FUNCTION void take_action(Match match, u32 player, u32 action) {
  add(words_from(match.state, kTakenWord), 0u, action + 1u);
  if (observe(match) == 0u) end_game(match, player, 1u);
}

FUNCTION u32 score(Match match, u32 player) { return observe(match) + player; }
FUNCTION void reseed(Match match, u64 seed) { set_wide(match.state, kRandomWord, seed); }

DIALECT_END

#endif
