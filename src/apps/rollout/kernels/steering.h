// The start of a turn, which is common to all games: the players choose, and their actions are
// applied. Include it after the game.
#ifndef LOCKSTEP_APPS_ROLLOUT_KERNELS_STEERING_H
#define LOCKSTEP_APPS_ROLLOUT_KERNELS_STEERING_H

#include "apps/rollout/kernels/match.h"

DIALECT_BEGIN

const u32 kNoAction = 0xFFFFFFFFu;

// A player's "options" are zero if there is no choice. With up to 32 actions, they are the mask.
FUNCTION u32 engine_options(Match match, u32 player) {
#ifdef GAME_HAS_MANY_ACTIONS
  return u32(has_choice(match, player));
#else
  return legal_actions(match, player);
#endif
}

// `planned` is one of the game's actions, or kNoAction.
FUNCTION u32 engine_choose(Match match, u32 player, u32 options, u32 planned) {
#ifdef GAME_HAS_MANY_ACTIONS
  const bool follows_plan =
      options != 0u && planned != kNoAction && is_legal(match, player, planned);
  const u32 scripted = scripted_action(match, player);
#else
  const bool follows_plan = planned < 32u && ((options >> planned) & 1u) != 0u;
  const u32 scripted = scripted_action(match, player, options);
#endif
  return follows_plan ? planned : scripted;
}

FUNCTION Words engine_words_of(FuturesArgs futures, Match match) {
  return engine_words_after(match.state, futures.game_words);
}

FUNCTION void engine_begin(PlayArgs args, Match match) {
  if (args.starts_plan != 0u) set(engine_words_of(args.futures, match), kEngineDecisions, 0u);
}

// A paused game has an ending until the next report, so that passes skip it at no extra cost.
FUNCTION bool engine_pauses(PlayArgs args, Match match) {
  u32 options = 0u;
  for (u32 waiting = args.pause_for; waiting != 0u; waiting &= waiting - 1u) {
    options |= engine_options(match, lowest_bit(waiting));
  }
  if (options == 0u) return false;
  set(engine_words_of(args.futures, match), kEnginePaused, 1u);
  set(match.state, kEndingWord, 1u);
  return true;
}

// Begins a turn. All players choose before any action is applied. The scripted policy runs even
// when a plan overrides it, so that later random draws are the same either way.
FUNCTION void engine_decide(PlayArgs args, Match match, u32 game) {
  const u32 players = args.futures.players;
  const Words engine = engine_words_of(args.futures, match);
  const u32 decision = get(engine, kEngineDecisions);
  const u32 entry = (game * args.plan_depth + decision) * players;
  const bool has_plan = decision < args.plan_depth && load(args.plans, entry) != kEngineEndOfPlan;
  if (!has_plan && engine_pauses(args, match)) return;

  u32 choosers = 0u;
  for (u32 player = 0u; player < players; ++player) {
    const u32 options = engine_options(match, player);
    if (options == 0u) continue;
    const u32 planned = has_plan ? load(args.plans, entry + player) : kNoAction;
    set(engine, kEngineChoices + player,
        engine_choose(match, player, options, planned < args.actions ? planned : kNoAction));
    choosers |= 1u << player;
  }
  set(match.state, kTurnWord, get(match.state, kTurnWord) + 1u);
  if (has_plan && choosers != 0u) set(engine, kEngineDecisions, decision + 1u);
  for (; choosers != 0u; choosers &= choosers - 1u) {
    const u32 action = get(engine, kEngineChoices + lowest_bit(choosers));
    if (action != kNoAction) take_action(match, lowest_bit(choosers), action);
  }
}

DIALECT_END

#endif
