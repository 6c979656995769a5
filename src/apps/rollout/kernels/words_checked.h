// A view of a state in checked mode. A read past the end gives zero, a write there is dropped, and
// the index is noted for the host to report.
#ifndef LOCKSTEP_APPS_ROLLOUT_KERNELS_WORDS_CHECKED_H
#define LOCKSTEP_APPS_ROLLOUT_KERNELS_WORDS_CHECKED_H

#include "apps/rollout/kernels/play_args.h"

DIALECT_BEGIN

struct Words {
  U32Ptr state;
  u64 first;  // Wide, so that an index below zero cannot wrap round into the state.
  u32 end;
};

FUNCTION void engine_note_fault(Words words, u32 fault_word, u64 index) {
  atomic_max(words.state, (words.end + fault_word) * TILE_GAMES,
             u32(min(index + 1ul, 0xFFFFFFFFul)));
}

FUNCTION bool engine_admits(Words words, u32 index) {
  const bool is_inside = words.first + u64(index) < u64(words.end);
  if (!is_inside) engine_note_fault(words, kEngineStateFault, words.first + u64(index));
  return is_inside;
}

FUNCTION u32 engine_place(Words words, u32 index) {
  return (u32(words.first) + index) * TILE_GAMES;
}

FUNCTION u32 get(Words words, u32 index) {
  return engine_admits(words, index) ? load(words.state, engine_place(words, index)) : 0u;
}
FUNCTION void set(Words words, u32 index, u32 value) {
  if (engine_admits(words, index)) store(words.state, engine_place(words, index), value);
}
FUNCTION void add(Words words, u32 index, u32 amount) {
  if (engine_admits(words, index)) atomic_add(words.state, engine_place(words, index), amount);
}

FUNCTION Words words_from(Words words, u32 index) {
  words.first += u64(index);
  return words;
}

FUNCTION Words engine_state_of(FuturesArgs futures, u32 game) {
  Words words;
  words.state =
      U32Ptr(futures.states.address + first_word_of(game, futures.words, TILE_GAMES) * 4ul);
  words.first = 0ul;
  words.end = futures.game_words;
  return words;
}

FUNCTION Words engine_words_after(Words state, u32 game_words) {
  state.end = 0xFFFFFFFFu;
  return words_from(state, game_words);
}

DIALECT_END

#endif
