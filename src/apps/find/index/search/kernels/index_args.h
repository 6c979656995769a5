#ifndef LOCKSTEP_APPS_FIND_INDEX_SEARCH_KERNELS_INDEX_ARGS_H
#define LOCKSTEP_APPS_FIND_INDEX_SEARCH_KERNELS_INDEX_ARGS_H

#include "apps/find/kernels/automaton_args.h"

DIALECT_BEGIN

// A path's traits are its size and these. Zero is no path, but padding after a block.
const u32 kSizeBits = 28u;
const u32 kSizeMask = (1u << kSizeBits) - 1u;
const u32 kNotAscii = 1u << kSizeBits;
const u32 kIrregular = 2u << kSizeBits;  // Too long for the kernels, or without a name.

const u32 kNoRank = 0xFFFFFFFFu;

// Lower is better.
FUNCTION u32 tier_and_size(u32 tier, u32 size) {
  return (tier << kSizeBits) | min(size, kSizeMask);
}

struct StartPathVerdictsArgs {
  ConstU32Ptr traits;
  U32Ptr verdicts;
  u32 traits_for_host;
};

struct ReportVerdictsArgs {
  ConstU32Ptr verdicts;
  ConstU32Ptr traits;
  U32Ptr accepted;  // A bit for each path, and likewise the next.
  U32Ptr left_to_host;
  OptionalPtr ranks;
};

DIALECT_END

#endif
