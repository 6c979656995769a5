#ifndef LOCKSTEP_APPS_FIND_INDEX_SEARCH_KERNELS_INDEX_ARGS_H
#define LOCKSTEP_APPS_FIND_INDEX_SEARCH_KERNELS_INDEX_ARGS_H

#include "apps/find/kernels/automaton_args.h"

DIALECT_BEGIN

// A path's traits word holds its size in the low 28 bits, and these flags. Zero marks the padding
// after a block.
const u32 kSizeBits = 28u;
const u32 kSizeMask = (1u << kSizeBits) - 1u;
const u32 kNotAscii = 1u << kSizeBits;
const u32 kIrregular = 2u << kSizeBits;  // Too long for the kernels, or without a name.

const u32 kNoRank = 0xFFFFFFFFu;

// A match's sort key for top-k. Lower is better: by tier, then by path length.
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
  U32Ptr accepted;  // This and the next are bitmaps with one bit per path.
  U32Ptr left_to_host;
  OptionalPtr ranks;
};

DIALECT_END

#endif
