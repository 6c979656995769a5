// The steps that are common to all games: choosing actions, reseeding, and reporting outcomes.
// Include it after the game.
#ifndef LOCKSTEP_APPS_ROLLOUT_KERNELS_STEERING_H
#define LOCKSTEP_APPS_ROLLOUT_KERNELS_STEERING_H

#include "apps/rollout/kernels/match.h"

DIALECT_BEGIN

const u32 kNoAction = 0xFFFFFFFFu;

FUNCTION Match match_of(PlayArgs args, u32 game) {
  Match match;
  match.state.first =
      U32Ptr(args.states.address + first_word_of(game, args.words, TILE_GAMES) * 4ul);
  match.constants = args.constants;
  return match;
}

// Begins a turn. All players choose before any action is applied. The scripted policy runs even
// when a plan overrides it, so that later random draws are the same either way.
FUNCTION void decide(PlayArgs args, u32 game) {
  const Match match = match_of(args, game);
  const u32 cursor = game * (1u + args.players);
  const u32 decision = load(args.choices, cursor);
  bool anyone_chose = false;
  for (u32 player = 0u; player < args.players; ++player) {
    const u32 legal = legal_actions(match, player);
    u32 action = legal != 0u ? scripted_action(match, player, legal) : kNoAction;
    if (legal != 0u && decision < args.plan_depth) {
      const u32 entry = (game * args.plan_depth + decision) * args.players + player;
      const u32 planned = load(args.plans, entry);
      if (planned < 32u && ((legal >> planned) & 1u) != 0u) action = planned;
      store_if_present(args.offered, entry, legal);
    }
    store(args.choices, cursor + 1u + player, action);
    anyone_chose = anyone_chose || legal != 0u;
  }
  set(match.state, kTurnWord, get(match.state, kTurnWord) + 1u);
  if (!anyone_chose) return;

  store(args.choices, cursor, decision + 1u);
  for (u32 player = 0u; player < args.players; ++player) {
    const u32 action = load(args.choices, cursor + 1u + player);
    if (action != kNoAction) take_action(match, player, action);
  }
}

FUNCTION void report(PlayArgs args, u32 game) {
  const Match match = match_of(args, game);
  store(args.winners, game, is_over(match) ? get(match.state, kWinnerWord) : kNoWinner);
  for (u32 player = 0u; player < args.players; ++player) {
    store(args.scores, game * args.players + player, score(match, player));
  }
  if (!is_present(args.details)) return;
  const U32Ptr details = U32Ptr(args.details.address);
  store(details, game, get(match.state, kEndingWord));
  store(details, args.games + game, get(match.state, kTurnWord));
  for (u32 player = 0u; player < args.players; ++player) {
    store(details, 2u * args.games + game * args.players + player,
          is_over(match) ? 0u : legal_actions(match, player));
  }
}

FUNCTION void steer(PlayArgs args, u32 game) {
  if (args.job == kReseedJob) reseed(match_of(args, game), load(args.seeds, game));
  if (args.job == kReportJob) report(args, game);
  if (args.job == kDecideJob && !is_over(match_of(args, game))) decide(args, game);
}

DIALECT_END

#endif
