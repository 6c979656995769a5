// docs/gpu-sort.md describes how the kernels fit together.
#ifndef LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_TOP_K_ARGS_H
#define LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_TOP_K_ARGS_H

#include "algorithms/sort/kernels/key_order.h"

DIALECT_BEGIN

const u32 kBinBits = 11u;
const u32 kBins = 1u << kBinBits;

// A tally holds, for each bin and for the end, how many keys come before it. A strip's tally then
// gets two more words: how many winners and how many ties the earlier strips hold.
const u32 kWinnersBeforeWord = kBins + 1u;
const u32 kTiesBeforeWord = kBins + 2u;
const u32 kTallyWords = kBins + 8u;

// A strip is the part of a row that one workgroup reads. Its length is a multiple of this, so that
// its tally is small beside it.
const u32 kSelectionStripUnit = 16384u;

// One round of a radix selection. Each row has a state, and one workgroup for each strip.
struct Selection {
  BytePtr keys;
  BytePtr candidate_keys;
  U32Ptr candidate_indices;
  U32Ptr states;
  U32Ptr strip_tallies;
  DeviceCount row_length;
  KeyOrder order;
  u32 k;
  u32 strips;
  u32 candidate_capacity;  // For each row.
  u32 shift;               // Of the rank's bits that pick a bin. Zero in the last round.
};

struct CountBinsArgs {
  Selection selection;
  OptionalPtr row_tallies;  // Zeroed. Null if a row is one strip.
};

struct ChooseBinArgs {
  Selection selection;
  ConstU32Ptr row_tallies;  // The strips' own if a row is one strip.
  U32Ptr result_count;
};

struct FilterKeysArgs {
  Selection selection;
  BytePtr top_keys;
  U32Ptr top_indices;
};

struct TakeLeadingArgs {
  ConstBytePtr keys;
  ConstU32Ptr sorted_indices;
  BytePtr top_keys;
  U32Ptr top_indices;
  OptionalPtr result_count;
  DeviceCount row_length;
  u32 rows;
  u32 k;
};

DIALECT_END

#endif
