// What the host asks of games between turns: to reseed, to report, and to observe. Include it after
// the game.
#ifndef LOCKSTEP_APPS_ROLLOUT_KERNELS_QUERIES_H
#define LOCKSTEP_APPS_ROLLOUT_KERNELS_QUERIES_H

#include "apps/rollout/kernels/steering.h"

DIALECT_BEGIN

// Also ends a pause.
FUNCTION void engine_report(QueryArgs args, Match match, u32 game) {
  const u32 players = args.futures.players;
  const Words engine = engine_words_of(args.futures, match);
  const u32 was_paused = get(engine, kEnginePaused);
  if (was_paused != 0u) {
    set(engine, kEnginePaused, 0u);
    set(match.state, kEndingWord, 0u);
  }
  store(args.winners, game, is_over(match) ? get(match.state, kWinnerWord) : kNoWinner);
  for (u32 player = 0u; player < players; ++player) {
    store(args.scores, game * players + player, score(match, player));
#ifndef GAME_HAS_MANY_ACTIONS
    if (is_present(args.masks)) {
      store(U32Ptr(args.masks.address), game * players + player,
            is_over(match) ? 0u : legal_actions(match, player));
    }
#endif
  }
  store_if_present(args.details, game, get(match.state, kEndingWord));
  store_if_present(args.details, args.futures.games + game, get(match.state, kTurnWord));
  store_if_present(args.details, 2u * args.futures.games + game, was_paused);
}

#ifdef GAME_HAS_MANY_ACTIONS
// An item is one word of one player's mask.
FUNCTION void engine_mask(QueryArgs args, Match match, u32 game, u32 item) {
  const u32 mask_words = divide_up(args.actions, 32u);
  const u32 player = item / mask_words;
  const u32 first = item % mask_words * 32u;
  u32 mask = 0u;
  if (!is_over(match) && has_choice(match, player)) {
    for (u32 bit = 0u; bit < min(args.actions - first, 32u); ++bit) {
      mask |= u32(is_legal(match, player, first + bit)) << bit;
    }
  }
  store_if_present(args.masks, game * args.items + item, mask);
}
#endif

#ifdef GAME_HAS_OBSERVATION
FUNCTION void engine_observe(QueryArgs args, Match match, u32 game, u32 observer, u32 item) {
  const u64 first = u64(game * args.observers + observer) * u64(args.observation_size);
  ObservationOut seen;
  seen.has_bytes = args.observes_bytes != 0u;
  seen.first = BytePtr(args.observations.address + (seen.has_bytes ? first : 4ul * first));
  seen.size = args.observation_size;
  seen.state = match.state;
  observe(match, args.first_observer + observer, item, seen);
}
#endif

FUNCTION void engine_query(QueryArgs args, u32 job, u32 game, u32 item) {
  const Match match = engine_match_of(args.futures, game);
  if (job == kReseedJob && item == 0u) reseed(match, load(args.seeds, game));
  if (job == kReportJob && item == 0u) engine_report(args, match, game);
#ifdef GAME_HAS_MANY_ACTIONS
  if (job == kActionMasksJob) engine_mask(args, match, game, item);
#endif
#ifdef GAME_HAS_OBSERVATION
  if (job == kObservationsJob) {
    engine_observe(args, match, game, item % args.observers, item / args.observers);
  }
#endif
}

DIALECT_END

#endif
