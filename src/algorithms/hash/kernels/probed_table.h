// Reading and writing the slots of a map or set. bucket_layout.h describes them.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_PROBED_TABLE_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_PROBED_TABLE_H

#include "algorithms/hash/kernels/bucket_layout.h"
#include "algorithms/hash/kernels/table_items.h"

DIALECT_BEGIN

const u32 kNoSlot = 0xFFFFFFFFu;

FUNCTION U32Ptr bucket_words(TableMemory table, u32 bucket) {
  return U32Ptr(table.words.address + bucket_offset(table, bucket));
}

FUNCTION u32 bucket_after(TableMemory table, u32 bucket) {
  return bucket + 1u == table.capacity ? 0u : bucket + 1u;
}

FUNCTION U32Ptr header_of(TableMemory table, u32 slot) {
  return bucket_words(table, slot >> rank_bits(table));
}

FUNCTION u32 rank_of(TableMemory table, u32 slot) { return slot & ((1u << rank_bits(table)) - 1u); }
FUNCTION u32 erased_bit(TableMemory table, u32 slot) { return 1u << rank_of(table, slot); }

// From the hash's low bits, since its high ones choose the bucket.
FUNCTION u32 filter_bit(u32 hash) { return 0x10000u << (hash & 15u); }

FUNCTION u64 key_address(TableMemory table, u32 slot) {
  return header_of(table, slot).address +
         u64(4u * (kHeaderWords + rank_of(table, slot) * slot_words(table)));
}

FUNCTION u64 value_address(TableMemory table, u32 slot) {
  return key_address(table, slot) +
         u64(keeps_values_apart(table) ? kSectorBytes : 4u * table.key_words);
}

// Loads 32 bits at a time, since a 12-byte slot is not 8-byte aligned.
FUNCTION u64 read_field(u64 address, u32 words) {
  const U32Ptr field = U32Ptr(address);
  return (words > 0u ? u64(load(field, 0u)) : 0ul) |
         (words > 1u ? u64(load(field, 1u)) << 32 : 0ul);
}

FUNCTION void write_field(u64 address, u32 words, u64 bits) {
  if (words > 0u) store(U32Ptr(address), 0u, u32(bits));
  if (words > 1u) store(U32Ptr(address), 1u, u32(bits >> 32));
}

FUNCTION u64 key_in(TableMemory table, u32 slot) {
  return read_field(key_address(table, slot), table.key_words);
}

FUNCTION u64 value_in(TableMemory table, u32 slot) {
  return read_field(value_address(table, slot), table.value_words);
}

// For any number below `slot_numbers`.
FUNCTION bool is_live(TableMemory table, u32 slot) {
  const u64 header = load(ConstU64Ptr(header_of(table, slot).address), 0u);
  return rank_of(table, slot) < min(u32(header), slots_per_bucket(table)) &&
         (u32(header >> 32) & erased_bit(table, slot)) == 0u;
}

FUNCTION void write_entry(TableMemory table, u32 slot, u64 key, u64 value) {
  if (slot_words(table) == 2u) {
    store(U64Ptr(key_address(table, slot)), 0u, table.key_words == 1u ? key | (value << 32) : key);
    if (keeps_values_apart(table)) store(U64Ptr(value_address(table, slot)), 0u, value);
  } else {
    write_field(key_address(table, slot), table.key_words, key);
    write_field(value_address(table, slot), table.value_words, value);
  }
}

// Inserts without comparing keys, so the key must have no slot and no other lane may insert it.
// Nothing may search the table in the same dispatch.
FUNCTION void add_new_key(TableMemory table, u64 key, u64 value) {
  const u32 hash = hash_key(key, table.seed);
  u32 slot = kNoSlot;
  for (u32 bucket = home_of(hash, table.capacity); slot == kNoSlot;
       bucket = bucket_after(table, bucket)) {
    const u32 ticket = atomic_add(bucket_words(table, bucket), kTicketsWord, 1u);
    if (ticket < slots_per_bucket(table)) {
      slot = (bucket << rank_bits(table)) | ticket;
    } else {
      atomic_or(bucket_words(table, bucket), kFlagsWord, filter_bit(hash));
    }
  }
  write_entry(table, slot, key, value);
}

DIALECT_END

#endif
