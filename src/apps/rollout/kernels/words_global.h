// A view of a state that lies in global memory, or in the host's.
#ifndef LOCKSTEP_APPS_ROLLOUT_KERNELS_WORDS_GLOBAL_H
#define LOCKSTEP_APPS_ROLLOUT_KERNELS_WORDS_GLOBAL_H

#include "apps/rollout/kernels/play_args.h"

DIALECT_BEGIN

// cpu_adapter.h has another type.
#ifndef STATE_POINTER
#define STATE_POINTER U32Ptr
#endif

struct Words {
  STATE_POINTER first;
};

FUNCTION u32 get(Words words, u32 index) { return load(words.first, index * TILE_GAMES); }
FUNCTION void set(Words words, u32 index, u32 value) {
  store(words.first, index * TILE_GAMES, value);
}
FUNCTION void add(Words words, u32 index, u32 amount) {
  atomic_add(words.first, index * TILE_GAMES, amount);
}

FUNCTION Words words_from(Words words, u32 index) {
  Words rest;
  rest.first = STATE_POINTER(words.first.address + u64(index) * u64(4u * TILE_GAMES));
  return rest;
}

FUNCTION Words engine_state_of(FuturesArgs futures, u32 game) {
  Words words;
  words.first =
      STATE_POINTER(futures.states.address + first_word_of(game, futures.words, TILE_GAMES) * 4ul);
  return words;
}

FUNCTION Words engine_words_after(Words state, u32 game_words) {
  return words_from(state, game_words);
}

DIALECT_END

#endif
