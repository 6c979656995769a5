#ifndef LOCKSTEP_APPS_FIND_KERNELS_AUTOMATON_ARGS_H
#define LOCKSTEP_APPS_FIND_KERNELS_AUTOMATON_ARGS_H

#include "algorithms/lines/kernels/lines_args.h"

DIALECT_BEGIN

// A path's verdict is a word of these flags. A query is an AND of conditions, each an OR of
// automata.
const u32 kRejected = 1u;
const u32 kLeftToHost = 2u;  // The kernels cannot decide this path, so the CPU will.
const u32 kHit = 4u;         // An automaton of the current condition has matched.
const u32 kTierShift = 3u;   // The bits from here up say which ranking tiers the name matches.

// What to do after an automaton: continue with the condition's next one, or end the condition by
// rejecting the paths that did not match it, or those that did.
const u32 kGoOn = 0u;
const u32 kRejectMisses = 1u;
const u32 kRejectHits = 2u;

// Bounds a lane's loop iterations. The CPU matches longer paths.
const u32 kLongestJudgedPath = 4096u;

// Shift-And (Baeza-Yates and Gonnet), with loops for stars. Bit i of a state says that the text so
// far matches the pattern's first i positions.
struct Automaton {
  ConstU64Ptr masks;  // For each byte value, the pattern positions that accept it.
  u64 loops;          // The states with a self-loop: those followed by a star.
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
  OptionalPtr folder_states;   // The state after each folder's prefix, or null to use kStartState.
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
