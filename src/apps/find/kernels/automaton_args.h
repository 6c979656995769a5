#ifndef LOCKSTEP_APPS_FIND_KERNELS_AUTOMATON_ARGS_H
#define LOCKSTEP_APPS_FIND_KERNELS_AUTOMATON_ARGS_H

#include "algorithms/lines/kernels/lines_args.h"

DIALECT_BEGIN

// The bits of a path's verdict.
const u32 kRejected = 1u;
const u32 kLeftToHost = 2u;
const u32 kHit = 4u;        // One of the present condition's alternatives has matched.
const u32 kTierShift = 3u;  // From here, a bit for each tier that the name reaches.

// What follows an automaton: another of the same condition, or the condition's ruling.
const u32 kGoOn = 0u;
const u32 kRejectMisses = 1u;
const u32 kRejectHits = 2u;

// This bounds a lane's loops. A longer path is left to the host.
const u32 kLongestJudgedPath = 4096u;

// Shift-And (Baeza-Yates and Gonnet), with loops for stars. Bit i of a state says that the text so
// far matches the pattern's first i positions.
struct Automaton {
  ConstU64Ptr masks;  // For each byte, the states that it can lead into.
  u64 loops;          // The states that a star follows.
  u64 accepting;
};

struct ReadFoldersArgs {
  Automaton automaton;
  ConstBytePtr text;
  ConstU32Ptr starts;
  ConstU32Ptr sizes;
  U64Ptr states;
  u32 count;
};

struct JudgePathsArgs {
  Automaton automaton;
  ConstBytePtr text;
  ConstU32Ptr starts;
  ConstU32Ptr sizes;
  OptionalPtr folder_numbers;  // Needed only with `folder_states`.
  OptionalPtr folder_states;   // Null to start afresh at each string.
  U32Ptr verdicts;
  DeviceCount paths;
  u32 hit_bit;
  u32 ending;
};

struct StartLineVerdictsArgs {
  ConstBytePtr text;
  ConstU32Ptr starts;
  ConstU32Ptr sizes;
  U32Ptr name_starts;
  U32Ptr name_sizes;
  U32Ptr verdicts;
  DeviceCount lines;
  u32 needs_ascii;
};

struct DropRejectedArgs {
  ConstU32Ptr verdicts;
  U32Ptr sizes;
  DeviceCount lines;
};

DIALECT_END

#endif
