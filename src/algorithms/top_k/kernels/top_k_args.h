// The radix selection's arguments. docs/gpu-top-k.md describes how the kernels fit together.
#ifndef LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_TOP_K_ARGS_H
#define LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_TOP_K_ARGS_H

#include "algorithms/sort/kernels/key_order.h"

DIALECT_BEGIN

const u32 kBinBits = 11u;
const u32 kBins = 1u << kBinBits;

// Histograms are cumulative: word b counts the keys before bin b, and word kBins is the total. A
// strip's has two more words: the numbers of winners and of ties in the row's earlier strips.
const u32 kWinnersBeforeWord = kBins + 1u;
const u32 kTiesBeforeWord = kBins + 2u;
const u32 kHistogramWords = kBins + 8u;

// A strip is the part of a row that one workgroup reads. Its length is a multiple of this, so that
// writing its histogram costs little beside reading its keys.
const u32 kSelectionStripUnit = 16384u;

// One round of a radix selection. Each row has a state, and one workgroup for each strip.
struct Selection {
  BytePtr keys;
  BytePtr candidate_keys;
  U32Ptr candidate_indices;
  U32Ptr states;
  U32Ptr strip_histograms;
  DeviceCount row_length;
  KeyOrder order;
  u32 k;
  u32 strips;
  u32 candidate_capacity;  // For each row.
  // The position of this round's digit in the rank. Zero in the last round.
  u32 shift;
};

struct CountBinsArgs {
  Selection selection;
  OptionalPtr row_histograms;  // Zeroed. Null if a row is one strip.
};

struct ChooseBinArgs {
  Selection selection;
  ConstU32Ptr row_histograms;  // The strips' own if a row is one strip.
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
