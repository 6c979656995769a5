// Codes, which are unsigned integers in the order of the keys, and the runs of equal ones.
#ifndef LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_CODE_STEPS_H
#define LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_CODE_STEPS_H

#include "algorithms/columns/kernels/words.h"

DIALECT_BEGIN

// How one key column becomes a digit of the code, in a mixed radix.
struct TermRule {
  u64 lowest;  // Of the keys.
  u64 mask;
  u64 span;        // The highest digit of a value.
  u64 null_digit;  // Also for a key outside the span.
  u32 descending;
  u32 padding;
};

FUNCTION u64 digit_of_key(u64 key, TermRule rule) {
  const u64 digit = (key - rule.lowest) & rule.mask;
  if (digit > rule.span) return rule.null_digit;
  return rule.descending != 0u ? rule.span - digit : digit;
}

struct AppendTermArgs {
  FlatColumn keys;
  TermRule rule;
  FlatColumn codes;  // Read and written.
  u64 radix;         // Zero for the first term.
  u32 count;
};

FUNCTION void run_item(AppendTermArgs args, u32 row) {
  const u64 key = key_of_word(load_word(args.keys, row), args.keys.type);
  u64 code = is_valid(args.keys, row) ? digit_of_key(key, args.rule) : args.rule.null_digit;
  const u64 codes = args.codes.values.address;
  if (args.radix != u64(0u)) {
    const bool is_wide = bits_of(args.codes.type) == 64u;
    code += args.radix * (is_wide ? load(U64Ptr(codes), row) : u64(load(U32Ptr(codes), row)));
  }
  store_word(BytePtr(codes), args.codes.type, row, code);
}

struct FlagRunsArgs {
  FlatColumn sorted;
  U32Ptr flags;  // 1 where a run starts.
  u32 count;
};

FUNCTION void run_item(FlagRunsArgs args, u32 i) {
  const u64 key = key_of_word(load_word(args.sorted, i), args.sorted.type);
  const u64 before = key_of_word(load_word(args.sorted, max(i, 1u) - 1u), args.sorted.type);
  store(args.flags, i, i == 0u || key != before ? 1u : 0u);
}

struct ScatterRanksArgs {
  ConstU32Ptr order;
  ConstU32Ptr runs_so_far;
  U32Ptr ranks;
  u32 count;
};

FUNCTION void run_item(ScatterRanksArgs args, u32 i) {
  store(args.ranks, load(args.order, i), load(args.runs_so_far, i) - 1u);
}

struct MeasureRunsArgs {
  ConstU32Ptr starts;
  U64Ptr lengths;
  u32 count;
  u32 rows;
};

FUNCTION void run_item(MeasureRunsArgs args, u32 run) {
  const u32 next = load(args.starts, min(run + 1u, args.count - 1u));
  store(args.lengths, run,
        u64((run + 1u < args.count ? next : args.rows) - load(args.starts, run)));
}

struct SearchSortedArgs {
  FlatColumn sorted;
  FlatColumn sought;
  U64Ptr places;
  u64 sorted_bias;  // Added to keys, to bring signed and unsigned ones into one order.
  u64 sought_bias;
  u32 count;
  u32 sorted_count;
  u32 after_equals;
};

FUNCTION void run_item(SearchSortedArgs args, u32 row) {
  const bool is_null = !is_valid(args.sought, row);
  const u64 key = key_of_word(load_word(args.sought, row), args.sought.type) + args.sought_bias;
  const bool after_equals = args.after_equals != 0u;
  u32 low = 0u;
  u32 high = args.sorted_count;
  while (low < high) {
    const u32 middle = low + (high - low) / 2u;
    const u64 other =
        key_of_word(load_word(args.sorted, middle), args.sorted.type) + args.sorted_bias;
    const bool goes_after = is_valid(args.sorted, middle)
                                ? is_null || other < key || (after_equals && other == key)
                                : is_null && after_equals;
    low = goes_after ? middle + 1u : low;
    high = goes_after ? high : middle;
  }
  store(args.places, row, u64(low));
}

DIALECT_END

#endif
