// The interface through which a game's rules access one game state. docs/games.md lists the
// functions that a game defines.
#ifndef LOCKSTEP_APPS_ROLLOUT_KERNELS_MATCH_H
#define LOCKSTEP_APPS_ROLLOUT_KERNELS_MATCH_H

#include "apps/rollout/kernels/splitmix.h"

// The stride between a state's words. The CPU path defines it as 1, so its states are contiguous.
#ifndef TILE_GAMES
#define TILE_GAMES kGpuTileGames
#endif

// Each of these defines the opaque type `Words`, a view of a state, with:
//   get(words, index) and set(words, index, value).
//   add(words, index, amount), which is atomic, for a word that several items of a pass update and
//     none reads during that pass.
//   words_from(words, index), a view that starts at that word. A loop from zero over it can be
//     auto-vectorized on the CPU.
#if defined(GAME_CHECKED)
#include "apps/rollout/kernels/words_checked.h"
#elif defined(GAME_FUSED)
#include "apps/rollout/kernels/words_shared.h"
#else
#include "apps/rollout/kernels/words_global.h"
#endif

DIALECT_BEGIN

struct Match {
  Words state;
  ConstU32Ptr constants;
};

FUNCTION u64 get_wide(Words words, u32 index) {
  return u64(get(words, index)) | (u64(get(words, index + 1u)) << 32);
}

FUNCTION void set_wide(Words words, u32 index, u64 value) {
  set(words, index, u32(value));
  set(words, index + 1u, u32(value >> 32));
}

FUNCTION ConstU32Ptr constants_from(ConstU32Ptr constants, u32 index) {
  return ConstU32Ptr(constants.address + u64(index) * 4ul);
}

// Constant `first + index`, like `load`, but the fused kernel has the first kFusedConstants in
// shared memory. A fixed `index` becomes part of the address on the CPU.
FUNCTION u32 cached_constant(Match match, u32 first, u32 index) {
#ifdef GAME_FUSED
  if (first + index < kFusedConstants) return sh_fused_constants[(first + index) % kFusedConstants];
#endif
  return load(constants_from(match.constants, first), index);
}

FUNCTION u32 cached_constant(Match match, u32 index) { return cached_constant(match, 0u, index); }

// `ending` must not be zero. To avoid a race, call it only from an action or a pass with one item.
FUNCTION void end_game(Match match, u32 winner, u32 ending) {
  set(match.state, kWinnerWord, winner);
  set(match.state, kEndingWord, ending);
}

FUNCTION bool is_over(Match match) { return get(match.state, kEndingWord) != 0u; }

// What one player sees: an array that starts as zeros.
struct ObservationOut {
  BytePtr first;
  u32 size;
  bool has_bytes;
  Words state;
};

// Bytes saturate at 255. Only one item may add to each element.
FUNCTION void add_observed(ObservationOut seen, u32 index, u32 amount) {
  if (index >= seen.size) {
#ifdef GAME_CHECKED
    engine_note_fault(seen.state, kEngineObservationFault, u64(index));
#endif
  } else if (seen.has_bytes) {
    store(seen.first, index, min(load(seen.first, index) + min(amount, 255u), 255u));
  } else {
    const U32Ptr words = U32Ptr(seen.first.address);
    store(words, index, load(words, index) + amount);
  }
}

// Sets `count` elements from `first` to the lowest bits of `bits`, one each. `count` is at most 64.
FUNCTION void set_observed_bits(ObservationOut seen, u32 first, u64 bits, u32 count) {
  if (u64(first) + u64(count) > u64(seen.size)) {
#ifdef GAME_CHECKED
    engine_note_fault(seen.state, kEngineObservationFault, u64(first) + u64(count) - 1ul);
#endif
    return;
  }
#ifdef HAS_STORE_BITS_AS_BYTES
  if (seen.has_bytes && count >= 8u) return store_bits_as_bytes(seen.first, first, bits, count);
#endif
  for (u32 index = 0u; index < min(count, 64u); ++index) {
    const u32 bit = u32(bits >> index) & 1u;
    if (seen.has_bytes) {
      store(seen.first, first + index, bit);
    } else {
      store(U32Ptr(seen.first.address), first + index, bit);
    }
  }
}

FUNCTION Match engine_match_of(FuturesArgs futures, u32 game) {
  Match match;
  match.state = engine_state_of(futures, game);
  match.constants = futures.constants;
  return match;
}

DIALECT_END

#endif
