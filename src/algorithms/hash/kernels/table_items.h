// Keys and values of one or two words, and the counters that every table has.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_TABLE_ITEMS_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_TABLE_ITEMS_H

#include "algorithms/hash/kernels/hash_args.h"
#include "algorithms/hash/kernels/key_hash.h"
#include "kernel/wave.h"

DIALECT_BEGIN

// A kernel that is bound by instructions is also compiled for fixed widths, which sources.cmake
// gives it. The compiler then drops the code for the others.
FUNCTION TableMemory with_compiled_widths(TableMemory table) {
#ifdef KEY_WORDS
  table.key_words = u32(KEY_WORDS);
#endif
#ifdef VALUE_WORDS
  table.value_words = u32(VALUE_WORDS);
#endif
  return table;
}

FUNCTION u64 load_element(ConstU32Ptr elements, u32 index, u32 words) {
  return words == 2u ? load(ConstU64Ptr(elements.address), index) : u64(load(elements, index));
}

FUNCTION void store_element(U32Ptr elements, u32 index, u32 words, u64 element) {
  if (words == 2u) store(U64Ptr(elements.address), index, element);
  if (words == 1u) store(elements, index, u32(element));
}

FUNCTION void store_element_if_present(OptionalPtr elements, u32 index, u32 words, u64 element) {
  if (is_present(elements)) store_element(U32Ptr(elements.address), index, words, element);
}

FUNCTION u64 key_of_item(TableMemory table, TableItems items, u32 item) {
  return load_element(items.keys, item, table.key_words);
}

FUNCTION u64 value_of_item(TableMemory table, TableItems items, u32 item, u64 if_absent) {
  return table.value_words == 2u ? load_or(items.values, item, if_absent)
                                 : u64(load_or(items.values, item, u32(if_absent)));
}

// Adds all lanes' amounts with one atomic. Every lane of the wave must call it.
FUNCTION void wave_aggregated_add(U32Ptr counters, u32 word, u32 amount) {
  const u32 inclusive = wave_inclusive_sum(amount);
  if (wave_lane() == wave_size() - 1u && inclusive != 0u) atomic_add(counters, word, inclusive);
}

DIALECT_END

#endif
