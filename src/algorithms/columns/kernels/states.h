// What an aggregation keeps for each group. Every state starts as zeros, and takes its rows in any
// order: by addition, or by a maximum. Nulls are skipped.
#ifndef LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_STATES_H
#define LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_STATES_H

#include "algorithms/columns/kernels/fixed_point.h"

DIALECT_BEGIN

const u32 kSumState = 0u;    // Digits, of the values or of their products with a factor.
const u32 kCountState = 1u;  // One word.
// The rest are maxima, of:
const u32 kFirstRowState = 2u;  // ~row
const u32 kLastRowState = 3u;   // row + 1
const u32 kLowestState = 4u;    // ~ordered_word, in two words
const u32 kHighestState = 5u;   // ordered_word, in two words

// What a state that is a maximum takes from a row. Zero leaves it alone.
FUNCTION u64 candidate_of(u32 kind, u32 row, u64 word, u32 type) {
  if (kind == kFirstRowState) return u64(row ^ kNoRow);
  if (kind == kLastRowState) return u64(row) + u64(1u);
  if (kind == kLowestState) return ~ordered_word(word, type, true);
  return ordered_word(word, type, true);
}

const u32 kAccumulateRowsPerLane = 64u;
const u32 kAccumulateTileRows = kAccumulateRowsPerLane * kGroupSize;
const u32 kSharedStateWords = 8000u;

struct AccumulateArgs {
  FlatColumn values;
  FlatColumn factor;  // Its type is zero if there is none.
  OptionalPtr slots;  // Each row's; without them, all rows are in slot 0.
  U32Ptr table;
  U32Ptr specials;  // A word a slot, for a sum.
  u32 rows;
  u32 first_slot;  // The table holds the slots from here, and rows of others are skipped.
  u32 slot_count;
  u32 kind;
  u32 words;            // For each slot.
  u32 lowest_position;  // Of a sum's lowest bit.
  u32 word;             // Of a maximum. Word 0 of two is settled after word 1.
  u32 shared_copies;    // How many copies of the table each workgroup keeps; maybe none.
};

struct FindExtremesArgs {
  FlatColumn values;
  U64Ptr maxima;  // Two for each workgroup: the lowest, inverted, and the highest.
  u32 rows;
  u32 of_positions;  // Of the finite numbers that are not zero; else of all ordered words.
};

DIALECT_END

#endif
