// Runs an automaton over one string in each lane.
#ifndef LOCKSTEP_APPS_FIND_KERNELS_AUTOMATON_H
#define LOCKSTEP_APPS_FIND_KERNELS_AUTOMATON_H

#include "algorithms/lines/kernels/text_word.h"
#include "apps/find/kernels/automaton_args.h"

DIALECT_BEGIN

const u64 kStartState = 1ul;

SHARED_ARRAY(u64, sh_masks, kGroupSize);

// Copies the mask table to shared memory. Every lane of the workgroup must call it, once, before
// `advance`.
FUNCTION void share_masks(Automaton automaton) {
  sh_masks[group_lane()] = load(automaton.masks, group_lane());
  group_barrier();
}

// Feeds a string to the automaton. It stops early once no state is active, or a trailing star has
// been reached, since the outcome can no longer change.
FUNCTION u64 advance(Automaton automaton, u64 from, u64 address, u32 size) {
  const u64 final_star = automaton.accepting & automaton.loops;
  u64 state = from;
  for (u32 offset = 0u; offset < size && state != 0ul && (state & final_star) == 0ul;
       offset += kTextWordBytes) {
    const u64 word = text_word(address, size, offset);
    UNROLL
    for (u32 i = 0u; i < kTextWordBytes; ++i) {
      const u64 entered = (state << 1) & sh_masks[u32(word >> (8u * i)) & 0xFFu];
      state = offset + i < size ? entered | (state & automaton.loops) : state;
    }
  }
  return state;
}

DIALECT_END

#endif
