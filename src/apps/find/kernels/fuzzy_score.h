// What a matched character adds to a fuzzy score, on every device. docs/queries.md explains it.
#ifndef LOCKSTEP_APPS_FIND_KERNELS_FUZZY_SCORE_H
#define LOCKSTEP_APPS_FIND_KERNELS_FUZZY_SCORE_H

#include "apps/find/kernels/automaton_args.h"

DIALECT_BEGIN

// A character gets the first of these three that applies.
const u32 kRunPoints = 7u;
const u32 kPartStartPoints = 6u;
const u32 kWordStartPoints = 4u;
// And this as well, in the path's last part. With more, scattered words of a long name would beat
// `src/main.c` for `srcmain`.
const u32 kNamePoints = 1u;

FUNCTION bool is_capital(u32 code) { return code - 0x41u < 26u; }
FUNCTION bool is_small_letter(u32 code) { return code - 0x61u < 26u; }

FUNCTION bool is_in_a_word(u32 code) {
  return is_small_letter(code | 0x20u) || code - 0x30u < 10u || code >= 0x80u;
}

// A path's first character counts as following a slash.
FUNCTION u32 start_points(u32 before, u32 code) {
  if (before == kSlash) return kPartStartPoints;
  const bool starts_word =
      is_in_a_word(before) ? is_small_letter(before) && is_capital(code) : is_in_a_word(code);
  return starts_word ? kWordStartPoints : 0u;
}

// A match's sort key for top-k. Lower is better: by score, then by path length.
FUNCTION u32 score_and_size(u32 score, u32 size) {
  return ((0xFFFEu - score) << 16) | min(size, 0xFFFFu);
}

// The kernel keeps two registers for each character. The CPU scores longer terms.
const u32 kLongestScoredTerm = 16u;

struct ScoreFuzzyArgs {
  ConstBytePtr text;
  ConstU32Ptr folder_starts;
  ConstU32Ptr folder_sizes;
  ConstU32Ptr folder_numbers;
  ConstU32Ptr name_starts;
  ConstU32Ptr name_sizes;
  U32Ptr verdicts;
  DeviceCount paths;
  u64 term_front;  // Its first eight bytes, padded with zeros.
  u64 term_back;
  u32 term_bytes;
  u32 ignore_case;
  u32 is_folded;  // Capitals then start no word.
  u32 name_only;
};

DIALECT_END

#endif
