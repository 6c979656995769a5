// The layout of a HashMap or HashSet: an array of buckets, each of them one 32-byte sector.
//
//   word 0      tickets: how many keys have asked for a slot here. The first few got one, in order
//   word 1      flags: an "erased" bit for each slot, and a 16-bit filter of the keys turned away
//   words 2-7   slots, each a key and its value
//
// A key that is turned away tries the next bucket. A search follows it only if the filter has its
// bit, so a miss costs no more than a hit. No key is reserved, and zeroed memory is an empty table.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_BUCKET_LAYOUT_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_BUCKET_LAYOUT_H

#include "algorithms/hash/kernels/hash_args.h"

DIALECT_BEGIN

const u32 kSectorBytes = 32u;
const u32 kTicketsWord = 0u;
const u32 kFlagsWord = 1u;
const u32 kHeaderWords = 2u;

// Only one 16-byte entry would fit, so such a bucket has a second sector for its values.
FUNCTION bool keeps_values_apart(TableMemory table) {
  return table.key_words + table.value_words == 4u;
}

FUNCTION u32 bucket_bytes(TableMemory table) {
  return keeps_values_apart(table) ? 2u * kSectorBytes : kSectorBytes;
}

// 1, 2 or 3.
FUNCTION u32 slot_words(TableMemory table) {
  return keeps_values_apart(table) ? table.key_words : table.key_words + table.value_words;
}

FUNCTION u32 slots_per_bucket(TableMemory table) {
  return slot_words(table) == 1u ? 6u : 5u - slot_words(table);
}

// A slot's number is `bucket << rank_bits | rank`, so some numbers are unused.
FUNCTION u32 rank_bits(TableMemory table) { return 4u - slot_words(table); }
FUNCTION u32 slot_numbers(TableMemory table) { return table.capacity << rank_bits(table); }

// The table's counters take the place of one bucket, which keeps the others aligned.
FUNCTION u64 bucket_offset(TableMemory table, u32 bucket) {
  return u64(bucket + 1u) * u64(bucket_bytes(table));
}

DIALECT_END

#endif
