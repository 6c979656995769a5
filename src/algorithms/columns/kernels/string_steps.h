// Ranks strings by prefix doubling. They are cut into words, which a sort ranks. Then each two
// neighbouring ranks make a new word, until a string is one rank. No lane walks along a string.
#ifndef LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_STRING_STEPS_H
#define LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_STRING_STEPS_H

#include "algorithms/columns/kernels/words.h"

DIALECT_BEGIN

// A word holds up to seven bytes, the first one highest, and then their number.
const u32 kBytesPerStringWord = 7u;

// A null counts as empty.
FUNCTION u64 string_bytes(FlatColumn strings, u32 row) {
  return is_valid(strings, row) ? load_word(strings, row + 1u) - load_word(strings, row) : u64(0u);
}

struct CountStringWordsArgs {
  FlatColumn strings;
  U64Ptr word_counts;
  u32 count;
};

FUNCTION void run_item(CountStringWordsArgs args, u32 row) {
  const u64 bytes = max(string_bytes(args.strings, row), u64(1u));
  store(args.word_counts, row, (bytes - u64(1u)) / u64(kBytesPerStringWord) + u64(1u));
}

struct LoadStringWordsArgs {
  FlatColumn strings;
  ConstBytePtr text;
  ConstU64Ptr starts;  // Of each row's words. Those before and after are another column's.
  U64Ptr words;
  u32 count;
  u32 rows;
};

FUNCTION void run_item(LoadStringWordsArgs args, u32 i) {
  if (u64(i) < load(args.starts, 0u) || u64(i) >= load(args.starts, args.rows)) return;
  const u32 row = range_holding(args.starts, args.rows, u64(i));
  const u64 skipped = (u64(i) - load(args.starts, row)) * u64(kBytesPerStringWord);
  const u32 bytes = u32(min(string_bytes(args.strings, row) - skipped, u64(kBytesPerStringWord)));
  const ConstBytePtr text =
      ConstBytePtr(args.text.address + load_word(args.strings, row) + skipped);
  u64 word = u64(bytes);
  for (u32 j = 0u; j < bytes; ++j) word |= u64(load(text, j)) << (56u - 8u * j);
  store(args.words, i, word);
}

struct HalveWordCountsArgs {
  ConstU64Ptr starts;
  U64Ptr word_counts;
  u32 count;
};

FUNCTION void run_item(HalveWordCountsArgs args, u32 row) {
  const u64 words = load(args.starts, row + 1u) - load(args.starts, row);
  store(args.word_counts, row, (words + u64(1u)) >> 1u);
}

struct PairRanksArgs {
  ConstU32Ptr ranks;
  ConstU64Ptr rank_starts;
  ConstU64Ptr starts;
  U64Ptr words;
  u32 count;
  u32 rows;
};

FUNCTION void run_item(PairRanksArgs args, u32 i) {
  const u32 row = range_holding(args.starts, args.rows, u64(i));
  const u32 first = u32(load(args.rank_starts, row)) + 2u * (i - u32(load(args.starts, row)));
  const u32 last = u32(load(args.rank_starts, row + 1u)) - 1u;
  const u32 second = load(args.ranks, min(first + 1u, last)) + 1u;
  store(args.words, i, u64(load(args.ranks, first)) << 32u | u64(first < last ? second : 0u));
}

DIALECT_END

#endif
