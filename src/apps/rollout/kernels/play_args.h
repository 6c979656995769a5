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

// On a GPU, states are interleaved word by word in tiles of this many, and neighbouring lanes take
// the same item of neighbouring games. So a wave that reads one word reads whole sectors.
const u32 kGpuTileGames = 32u;

FUNCTION u64 first_word_of(u32 game, u32 words, u32 tile_games) {
  return u64(game / tile_games) * u64(tile_games) * u64(words) + u64(game % tile_games);
}

// What a game's steering kernel does.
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
  u32 words;  // Of a state and its work.
  u32 players;
  u32 plan_depth;
  u32 items;  // Of a pass.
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
