// A vote across a workgroup.
#ifndef LOCKSTEP_KERNEL_GROUP_ANY_H
#define LOCKSTEP_KERNEL_GROUP_ANY_H

#include "kernel/wave.h"

DIALECT_BEGIN

SHARED_ARRAY(u32, sh_wave_votes, kMaxWavesPerGroup);

// Every lane of the workgroup must call it. It ends with a barrier, so calls may be consecutive.
FUNCTION bool group_any(bool vote) {
  const u64 ballot = wave_ballot(vote);
  if (wave_lane() == 0u) sh_wave_votes[wave_index()] = ballot != 0ul ? 1u : 0u;
  group_barrier();
  u32 votes = 0u;
  for (u32 wave = 0u; wave < waves_per_group(); ++wave) votes |= sh_wave_votes[wave];
  group_barrier();
  return votes != 0u;
}

DIALECT_END

#endif
