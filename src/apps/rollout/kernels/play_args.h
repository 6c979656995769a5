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

// On a GPU, states are interleaved word by word in tiles of this many games (an array of structures
// of arrays). Adjacent lanes take the same item of adjacent games, so their accesses coalesce.
const u32 kGpuTileGames = 32u;

FUNCTION u64 first_word_of(u32 game, u32 words, u32 tile_games) {
  return u64(game / tile_games) * u64(tile_games) * u64(words) + u64(game % tile_games);
}

// The jobs of steering.h, which share one kernel.
const u32 kDecideJob = 0u;
const u32 kReseedJob = 1u;
const u32 kReportJob = 2u;

struct PlayArgs {
  U32Ptr states;
  ConstU32Ptr constants;
  U32Ptr choices;       // For each game: its decisions so far, then a word for each player.
  ConstU32Ptr plans;    // For each game: `plan_depth` decisions, each an action a player.
  OptionalPtr offered;  // For each game: the legal actions at `plan_depth` decisions.
  ConstU64Ptr seeds;
  U32Ptr winners;
  U32Ptr scores;
  OptionalPtr details;  // All the endings, all the turns, and then the legal actions.
  u32 games;
  u32 words;  // The size of a game's state, its scratch words included.
  u32 players;
  u32 plan_depth;
  u32 items;  // The most items that a game has in this pass.
  u32 job;
};

struct CloneStatesArgs {
  ConstU32Ptr from;
  U32Ptr to;
  ConstU32Ptr sources;
  u32 games;
  u32 words;
};

DIALECT_END

#endif
