// Turns the states of a slot into a result.
#ifndef LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_FINISH_STEP_H
#define LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_FINISH_STEP_H

#include "algorithms/columns/kernels/states.h"

DIALECT_BEGIN

const u32 kFinishWrappedSum = 0u;
const u32 kFinishRoundedSum = 1u;
const u32 kFinishMean = 2u;
const u32 kFinishVariance = 3u;
const u32 kFinishCount = 4u;
const u32 kFinishFirstRow = 5u;
const u32 kFinishLastRow = 6u;
const u32 kFinishMinimum = 7u;
const u32 kFinishMaximum = 8u;
// A string of words: the exponent, the specials, and the digits.
const u32 kFinishUnrounded = 9u;
const u32 kUnroundedHeaderWords = 2u;

struct FinishSlotsArgs {
  U32Ptr table;
  ConstU32Ptr specials;
  U32Ptr squares;      // Overwritten.
  OptionalPtr counts;  // Without them, each slot counts as having a value.
  BytePtr results;
  BytePtr validity;
  U32Ptr text;
  u32 count;
  u32 first_slot;  // Where in the results the tables' slots start.
  u32 finish;
  u32 type;  // Of the results.
  u32 has_validity;
  u32 digits;
  u32 square_digits;
  i32 exponent;
  u32 ddof;
  u32 padding;
};

FUNCTION u64 rounded_result(FinishSlotsArgs args, u32 slot, u32 values) {
  const u32 special = load(args.specials, slot);
  const bool is_variance = args.finish == kFinishVariance;
  if (!is_float(args.type) && values == 0u) return null_word_of(args.type);
  if (special == kMetNan || values <= args.ddof || (is_variance && special != 0u)) {
    return quiet_nan_of(args.type);
  }
  if (special != 0u) {
    return infinity_of(args.type) |
           (special == kMetMinusInfinity ? sign_bit_of(args.type) : u64(0u));
  }
  LongSum sum = long_sum_at(args.table, slot, args.digits);
  if (is_variance) {
    center_squares(long_sum_at(args.squares, slot, args.square_digits), sum, values);
    sum = long_sum_at(args.squares, slot, args.square_digits);
  }
  return round_quotient(sum, is_variance ? 2 * args.exponent : args.exponent, values,
                        is_variance ? values - args.ddof : 1u, args.type);
}

// Returns the offset of the string's end.
FUNCTION u64 write_unrounded(FinishSlotsArgs args, u32 slot) {
  const u64 bytes = u64(4u) * (u64(kUnroundedHeaderWords) + u64(args.digits));
  const u64 start = u64(args.first_slot + slot) * bytes;
  const U32Ptr text = U32Ptr(args.text.address + start);
  const LongSum sum = long_sum_at(args.table, slot, args.digits);
  store(text, 0u, u32(args.exponent));
  store(text, 1u, load(args.specials, slot));
  for (u32 i = 0u; i < sum.count; ++i) store(text, kUnroundedHeaderWords + i, load(sum.digits, i));
  return start + bytes;
}

FUNCTION u64 result_of_slot(FinishSlotsArgs args, u32 slot, u32 values) {
  if (args.finish == kFinishWrappedSum) return load(U64Ptr(args.table.address), slot);
  if (args.finish <= kFinishVariance) return rounded_result(args, slot, values);
  if (args.finish == kFinishCount) return u64(load(args.table, slot));
  if (args.finish == kFinishFirstRow) return u64(load(args.table, slot) ^ kNoRow);
  if (args.finish == kFinishLastRow) return u64(load(args.table, slot) - 1u);
  if (args.finish == kFinishUnrounded) return write_unrounded(args, slot);
  if (values == 0u) return null_word_of(args.type);
  const u64 extreme = load(U64Ptr(args.table.address), slot);
  return word_of_ordered(args.finish == kFinishMinimum ? ~extreme : extreme, args.type);
}

FUNCTION void run_item(FinishSlotsArgs args, u32 slot) {
  const u32 values = load_or(args.counts, slot, 1u);
  const u32 row = args.first_slot + slot;
  store_word(args.results, args.type, args.finish == kFinishUnrounded ? row + 1u : row,
             result_of_slot(args, slot, values));
  if (args.has_validity != 0u) store(args.validity, row, values != 0u ? 1u : 0u);
}

DIALECT_END

#endif
