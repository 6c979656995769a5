#ifndef LOCKSTEP_APPS_FIND_KERNELS_FIND_ARGS_H
#define LOCKSTEP_APPS_FIND_KERNELS_FIND_ARGS_H

#include "algorithms/lines/kernels/lines_args.h"

DIALECT_BEGIN

// Converts the ASCII capitals among eight bytes to lower case (SWAR).
FUNCTION u64 fold_case(u64 bytes) {
  const u64 ones = 0x0101010101010101ul;
  const u64 low_bits = bytes & (0x7Ful * ones);
  const u64 from_a = low_bits + (0x80ul - 0x41ul) * ones;
  const u64 past_z = low_bits + (0x80ul - 0x5Bul) * ones;
  return bytes | ((from_a & ~past_z & ~bytes & (0x80ul * ones)) >> 2);
}

struct TrimPathsArgs {
  Text text;
  ConstU32Ptr starts;
  U32Ptr sizes;
  U32Ptr search_starts;  // Where a match may begin.
  DeviceCount lines;
};

struct MarkNamesArgs {
  Text text;
  ConstU32Ptr tile_first_lines;
  ConstU32Ptr starts;
  ConstU32Ptr sizes;
  U32Ptr search_starts;
};

struct MatchSubstringArgs {
  Text text;
  ConstU32Ptr tile_first_lines;
  ConstU32Ptr starts;
  ConstU32Ptr sizes;
  ConstU32Ptr search_starts;
  // For each line, how many of the substrings have matched so far, in order.
  U32Ptr matched;
  ConstU64Ptr substring;  // Already folded if case is ignored, and padded with zeros.
  u32 substring_bytes;
  u32 substring_index;
  u32 ignore_case;
};

struct DropUnmatchedArgs {
  ConstU32Ptr matched;
  U32Ptr sizes;
  DeviceCount lines;
  u32 substrings;
};

DIALECT_END

#endif
