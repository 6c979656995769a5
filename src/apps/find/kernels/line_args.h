// For the kernels that judge the lines of a list.
#ifndef LOCKSTEP_APPS_FIND_KERNELS_LINE_ARGS_H
#define LOCKSTEP_APPS_FIND_KERNELS_LINE_ARGS_H

#include "apps/find/kernels/automaton_args.h"

DIALECT_BEGIN

struct StartLineVerdictsArgs {
  Text text;
  ConstU32Ptr starts;
  U32Ptr sizes;
  U32Ptr name_starts;
  U32Ptr name_sizes;
  U32Ptr verdicts;
  DeviceCount lines;
};

struct MarkLinesArgs {
  Text text;
  ConstU32Ptr tile_first_lines;
  ConstU32Ptr starts;
  ConstU32Ptr sizes;
  U32Ptr name_starts;
  U32Ptr name_sizes;
  U32Ptr verdicts;
  u32 needs_names;
  u32 needs_ascii;
};

struct MatchLiteralArgs {
  Text text;
  ConstU32Ptr tile_first_lines;
  ConstU32Ptr starts;  // Of the lines, or of their names.
  ConstU32Ptr sizes;
  U32Ptr verdicts;
  ConstU64Ptr literal;  // Already folded if case is ignored, and padded with zeros.
  u32 literal_bytes;
  u32 at_start;
  u32 at_end;
  u32 ignore_case;
};

struct EndConditionArgs {
  U32Ptr verdicts;
  U32Ptr sizes;
  DeviceCount lines;
  u32 ending;
};

DIALECT_END

#endif
