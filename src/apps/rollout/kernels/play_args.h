#ifndef LOCKSTEP_APPS_ROLLOUT_KERNELS_PLAY_ARGS_H
#define LOCKSTEP_APPS_ROLLOUT_KERNELS_PLAY_ARGS_H

#include "kernel/dialect.h"

DIALECT_BEGIN

// Every state starts with these.
const u32 kTurnWord = 0u;  // The turns begun.
const u32 kEndingWord = 1u;
const u32 kWinnerWord = 2u;
const u32 kFirstGameWord = 3u;

const u32 kNoWinner = 0xFFFFFFFFu;

// The engine's own words follow a game's state and work words. A game's header shares this
// namespace, so the engine's names say whose they are.
const u32 kEngineDecisions = 0u;  // How many of the plan's decisions have been made.
const u32 kEnginePaused = 1u;     // Not zero while a pause, not the game, has set the ending.
// In checked mode: one more than the highest index that was out of range, or zero.
const u32 kEngineStateFault = 2u;
const u32 kEngineObservationFault = 3u;
const u32 kEngineChoices = 4u;  // A word for each player.

// In place of the first player's action: the plan has no more decisions.
const u32 kEngineEndOfPlan = 0xFFFFFFFEu;

// On a GPU, states are interleaved word by word in tiles of this many games (an array of structures
// of arrays). Adjacent lanes take the same item of adjacent games, so their accesses coalesce.
const u32 kGpuTileGames = 32u;

FUNCTION u64 first_word_of(u32 game, u32 words, u32 tile_games) {
  return u64(game / tile_games) * u64(tile_games) * u64(words) + u64(game % tile_games);
}

// How the fused kernel shares out its 32 KiB. The rest holds the counts of items.
const u32 kFusedStateWords = 7632u;
const u32 kFusedConstants = 512u;
// Lanes find their game by a linear search, which this keeps short.
const u32 kFusedMostGamesWithItems = 32u;

// An odd stride puts the same word of neighbouring games in different banks.
FUNCTION u32 fused_stride(u32 words) { return words | 1u; }

struct FuturesArgs {
  U32Ptr states;
  ConstU32Ptr constants;
  u32 games;
  u32 game_words;  // The state and the work words.
  u32 words;       // With the engine's.
  u32 players;
};

struct PlayArgs {
  FuturesArgs futures;
  ConstU32Ptr plans;  // For each game: `plan_depth` decisions, each an action a player.
  u32 plan_depth;
  u32 starts_plan;  // Zero if an earlier dispatch has begun it.
  u32 pause_for;    // Once the plan is used up, a game pauses when one of these players may choose.
  u32 actions;
  u32 items;  // The most items that a game has in this pass.

  // For the fused kernel.
  u32 turns;
  u32 first_game;
  u32 games_per_group;
  u32 single_item_passes;  // A bit for each of the first 32 passes.
  u32 constant_count;
};

// The jobs of queries.h, which share one kernel.
const u32 kReseedJob = 0u;
const u32 kReportJob = 1u;
const u32 kActionMasksJob = 2u;
const u32 kObservationsJob = 3u;

struct QueryArgs {
  FuturesArgs futures;
  ConstU64Ptr seeds;
  U32Ptr winners;
  U32Ptr scores;
  OptionalPtr details;  // All the endings, all the turns, and then which games were paused.
  OptionalPtr masks;
  BytePtr observations;
  u32 job;
  u32 items;  // For each game.
  u32 actions;
  u32 first_observer;
  u32 observers;
  u32 observation_size;
  u32 observes_bytes;  // Zero if an observation's elements are words.
  u32 padding;
};

struct CloneStatesArgs {
  ConstU32Ptr from;
  U32Ptr to;
  OptionalPtr sources;  // Without them, copy i is of game i.
  OptionalPtr targets;  // Without them, copy i becomes game i.
  u32 copies;
  u32 words;
};

DIALECT_END

#endif
