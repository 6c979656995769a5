// The interface through which a game's rules access one game state. docs/games.md lists the
// functions that a game defines.
#ifndef LOCKSTEP_APPS_ROLLOUT_KERNELS_MATCH_H
#define LOCKSTEP_APPS_ROLLOUT_KERNELS_MATCH_H

#include "apps/rollout/kernels/play_args.h"
#include "apps/rollout/kernels/splitmix.h"

DIALECT_BEGIN

// The stride between a state's words. The CPU path defines it as 1, so its states are contiguous.
#ifndef TILE_GAMES
#define TILE_GAMES kGpuTileGames
#endif

struct Words {
  U32Ptr first;
};

struct Match {
  Words state;
  ConstU32Ptr constants;
};

FUNCTION u32 get(Words words, u32 index) { return load(words.first, index * TILE_GAMES); }
FUNCTION void set(Words words, u32 index, u32 value) {
  store(words.first, index * TILE_GAMES, value);
}

// An atomic add, for a word that several items of a pass update and none reads during that pass.
FUNCTION void add(Words words, u32 index, u32 amount) {
  atomic_add(words.first, index * TILE_GAMES, amount);
}

FUNCTION u64 get_wide(Words words, u32 index) {
  return u64(get(words, index)) | (u64(get(words, index + 1u)) << 32);
}

FUNCTION void set_wide(Words words, u32 index, u64 value) {
  set(words, index, u32(value));
  set(words, index + 1u, u32(value >> 32));
}

// A view that starts at word `index`. A loop from zero over it can be auto-vectorized on the CPU.
FUNCTION Words words_from(Words words, u32 index) {
  Words rest;
  rest.first = U32Ptr(words.first.address + u64(index) * u64(4u * TILE_GAMES));
  return rest;
}

FUNCTION ConstU32Ptr constants_from(ConstU32Ptr constants, u32 index) {
  return ConstU32Ptr(constants.address + u64(index) * 4ul);
}

// `ending` must not be zero. To avoid a race, call it only from an action or a pass with one item.
FUNCTION void end_game(Match match, u32 winner, u32 ending) {
  set(match.state, kWinnerWord, winner);
  set(match.state, kEndingWord, ending);
}

FUNCTION bool is_over(Match match) { return get(match.state, kEndingWord) != 0u; }

DIALECT_END

#endif
