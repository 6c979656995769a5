// The layout of a HashMap or HashSet, which use linear probing. Each slot has two state bits:
// `used` (a probe must continue past it) and `live`. A used slot that is not live is a tombstone,
// which insertion reuses. No key value is reserved as a sentinel.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_PROBED_TABLE_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_PROBED_TABLE_H

#include "algorithms/hash/kernels/table_items.h"

DIALECT_BEGIN

const u32 kNoSlot = 0xFFFFFFFFu;

FUNCTION u32 used_word(u32 slot) { return kCounterBytes / 4u + 2u * (slot / kSlotsPerWord); }
FUNCTION u32 live_word(u32 slot) { return used_word(slot) + 1u; }
FUNCTION u32 slot_bit(u32 slot) { return 1u << (slot % kSlotsPerWord); }

FUNCTION bool is_used(TableMemory table, u32 slot) {
  return (load(ConstU32Ptr(table.words.address), used_word(slot)) & slot_bit(slot)) != 0u;
}

FUNCTION bool is_live(TableMemory table, u32 slot) {
  return (load(ConstU32Ptr(table.words.address), live_word(slot)) & slot_bit(slot)) != 0u;
}

FUNCTION u32 slot_after(TableMemory table, u32 slot) {
  return slot + 1u == table.capacity ? 0u : slot + 1u;
}

FUNCTION u64 key_address(TableMemory table, u32 slot) {
  return table.words.address + slots_offset(table.capacity) +
         u64(slot) * u64(4u * (table.key_words + table.value_words));
}

FUNCTION u64 value_address(TableMemory table, u32 slot) {
  return key_address(table, slot) + u64(4u * table.key_words);
}

// Loads 32 bits at a time, since a 12-byte slot is not 8-byte aligned.
FUNCTION u64 read_field(u64 address, u32 words) {
  const ConstU32Ptr field = ConstU32Ptr(address);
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

// Returns the first slot with this key, live or a tombstone, or kNoSlot. Reinsertion takes the
// first free slot of the probe sequence, so a live copy never follows a tombstone of the same key.
// The load factor guarantees an unused slot, which ends the loop.
FUNCTION u32 first_slot_with(TableMemory table, u64 key) {
  u32 slot = home_of(hash_key(key, table.seed), table.capacity);
  for (bool searching = true; searching;) {
    if (!is_used(table, slot)) slot = kNoSlot;
    searching = slot != kNoSlot && key_in(table, slot) != key;
    if (searching) slot = slot_after(table, slot);
  }
  return slot;
}

FUNCTION u32 live_slot_with(TableMemory table, u64 key) {
  const u32 slot = first_slot_with(table, key);
  return slot != kNoSlot && is_live(table, slot) ? slot : kNoSlot;
}

// Inserts without comparing keys, so the key must be absent and no other lane may insert it.
FUNCTION void add_new_key(TableMemory table, u64 key, u64 value) {
  u32 slot = home_of(hash_key(key, table.seed), table.capacity);
  while ((atomic_or(table.words, live_word(slot), slot_bit(slot)) & slot_bit(slot)) != 0u) {
    slot = slot_after(table, slot);
  }
  atomic_or(table.words, used_word(slot), slot_bit(slot));
  write_field(key_address(table, slot), table.key_words, key);
  write_field(value_address(table, slot), table.value_words, value);
}

DIALECT_END

#endif
