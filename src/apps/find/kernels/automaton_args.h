#ifndef LOCKSTEP_APPS_FIND_KERNELS_AUTOMATON_ARGS_H
#define LOCKSTEP_APPS_FIND_KERNELS_AUTOMATON_ARGS_H

#include "algorithms/lines/kernels/lines_args.h"

DIALECT_BEGIN

// A path's verdict is a word of these flags. A query is an AND of conditions, each an OR of
// steps.
const u32 kRejected = 1u;
const u32 kLeftToHost = 2u;  // The kernels cannot decide this path, so the CPU will.
const u32 kHit = 4u;         // A step of the current condition has matched.
const u32 kTierShift = 3u;   // Three bits from here say which ranking tiers the name matches.
const u32 kScored = 128u;    // The path is ranked by its fuzzy score instead.
const u32 kScoreShift = 8u;

// What to do after a step: continue with the condition's next one, or end the condition by
// rejecting the paths that did not match it, or those that did.
const u32 kGoOn = 0u;
const u32 kRejectMisses = 1u;
const u32 kRejectHits = 2u;

FUNCTION u32 end_condition_of(u32 verdict, u32 ending) {
  if (ending == kGoOn || (verdict & (kRejected | kLeftToHost)) != 0u) return verdict;
  const bool is_hit = (verdict & kHit) != 0u;
  return is_hit == (ending == kRejectHits) ? kRejected : verdict & ~kHit;
}

const u32 kSlash = 0x2Fu;

// Converts the ASCII capitals among eight bytes to lower case (SWAR).
FUNCTION u64 fold_case(u64 bytes) {
  const u64 ones = 0x0101010101010101ul;
  const u64 low_bits = bytes & (0x7Ful * ones);
  const u64 from_a = low_bits + (0x80ul - 0x41ul) * ones;
  const u64 past_z = low_bits + (0x80ul - 0x5Bul) * ones;
  return bytes | ((from_a & ~past_z & ~bytes & (0x80ul * ones)) >> 2);
}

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

DIALECT_END

#endif
