// Lists of rows: making them, and taking what they name. kNoRow takes a null.
#ifndef LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_ROW_STEPS_H
#define LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_ROW_STEPS_H

#include "algorithms/columns/kernels/words.h"

DIALECT_BEGIN

struct NumberRowsArgs {
  U32Ptr rows;
  u32 count;
};

FUNCTION void run_item(NumberRowsArgs args, u32 row) { store(args.rows, row, row); }

struct FlagRowsArgs {
  FlatColumn column;
  BytePtr flags;
  U32Ptr rows;
  u64 unwanted;  // Nor is a null wanted.
  u32 count;
};

FUNCTION void run_item(FlagRowsArgs args, u32 row) {
  const bool is_wanted = is_valid(args.column, row) && load_word(args.column, row) != args.unwanted;
  store(args.flags, row, is_wanted ? 1u : 0u);
  store(args.rows, row, row);
}

struct RowsOfIndicesArgs {
  FlatColumn indices;
  U32Ptr rows;
  u64 wrap;  // Added to a negative index.
  u32 count;
  u32 row_count;
};

FUNCTION void run_item(RowsOfIndicesArgs args, u32 i) {
  u64 index = load_word(args.indices, i);
  if (index >= kTopBit) index += args.wrap;
  // Without a branch, since a left join's missing rows come at random.
  const u32 row = u32(index) | (0u - u32(index >= u64(args.row_count)));
  store(args.rows, i, is_valid(args.indices, i) ? row : kNoRow);
}

// A null becomes zero.
struct WidenValuesArgs {
  FlatColumn column;
  U64Ptr words;
  u32 count;
};

FUNCTION void run_item(WidenValuesArgs args, u32 row) {
  store(args.words, row, is_valid(args.column, row) ? load_word(args.column, row) : u64(0u));
}

struct TakeValuesArgs {
  FlatColumn column;
  OptionalPtr rows;  // By default, all in order.
  BytePtr results;   // For strings, their lengths.
  BytePtr validity;
  u32 count;
  u32 row_count;
  u32 has_validity;
  u32 is_string;
};

FUNCTION void run_item(TakeValuesArgs args, u32 i) {
  const u32 row = load_or(args.rows, i, i);
  const bool has_value = row < args.row_count && is_valid(args.column, row);
  u64 word = null_word_of(args.column.type);
  if (has_value) {
    word = load_word(args.column, row);
    if (args.is_string != 0u) word = load_word(args.column, row + 1u) - word;
  }
  store_word(args.results, args.column.type, i, word);
  if (args.has_validity != 0u) store(args.validity, i, has_value ? 1u : 0u);
}

// The work is divided by bytes, so that a long string takes many lanes.
const u32 kTextPieceBytes = 16u;

struct TakeTextArgs {
  ConstU64Ptr offsets;
  ConstBytePtr text;
  OptionalPtr rows;
  ConstU64Ptr result_offsets;
  BytePtr result_text;
  u64 bytes;
  u32 count;  // Of pieces.
  u32 row_count;
};

FUNCTION void run_item(TakeTextArgs args, u32 piece) {
  const u64 first = u64(piece) * u64(kTextPieceBytes);
  u64 string_end = u64(0u);
  u64 to_source = u64(0u);
  for (u64 at = first; at < min(first + u64(kTextPieceBytes), args.bytes); ++at) {
    if (at >= string_end) {
      const u32 i = range_holding(args.result_offsets, args.row_count, at);
      string_end = load(args.result_offsets, i + 1u);
      to_source = load(args.offsets, load_or(args.rows, i, i)) - load(args.result_offsets, i);
    }
    const u32 byte_value = load(ConstBytePtr(args.text.address + to_source + at), 0u);
    store(BytePtr(args.result_text.address + at), 0u, byte_value);
  }
}

DIALECT_END

#endif
