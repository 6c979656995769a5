// A view of a state that the fused kernel keeps in shared memory.
#ifndef LOCKSTEP_APPS_ROLLOUT_KERNELS_WORDS_SHARED_H
#define LOCKSTEP_APPS_ROLLOUT_KERNELS_WORDS_SHARED_H

#include "apps/rollout/kernels/play_args.h"

DIALECT_BEGIN

SHARED_ARRAY(u32, sh_fused_states, kFusedStateWords);
SHARED_ARRAY(u32, sh_fused_constants, kFusedConstants);

struct Words {
  u32 first;
};

FUNCTION u32 get(Words words, u32 index) { return sh_fused_states[words.first + index]; }
FUNCTION void set(Words words, u32 index, u32 value) {
  sh_fused_states[words.first + index] = value;
}
FUNCTION void add(Words words, u32 index, u32 amount) {
  shared_atomic_add(sh_fused_states[words.first + index], amount);
}

FUNCTION Words words_from(Words words, u32 index) {
  words.first += index;
  return words;
}

// `game` counts within the workgroup.
FUNCTION Words engine_state_of(FuturesArgs futures, u32 game) {
  Words words;
  words.first = game * fused_stride(futures.words);
  return words;
}

FUNCTION Words engine_words_after(Words state, u32 game_words) {
  return words_from(state, game_words);
}

DIALECT_END

#endif
