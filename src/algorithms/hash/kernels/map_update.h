// What both ways of updating a map share: the rows' order, and the two visits to the table.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_MAP_UPDATE_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_MAP_UPDATE_H

#include "algorithms/hash/kernels/bucket_search.h"
#include "algorithms/hash/kernels/update_args.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

// Uniform in every dispatch after the partitioning.
FUNCTION bool uses_parts(MapUpdate update) {
  return update.is_partitioned != 0u && load(update.counters, kOverflowWord) == 0u;
}

// The first step of an update calls this.
FUNCTION void check_row_count(Launch launch, MapUpdate update) {
  if (global_lane(launch) == 0u && exceeds_bound(update.rows.count)) {
    fail(launch, kFailCountTooLarge);
  }
}

// Of rows with equal keys, the one with the highest number wins. No row's number is zero.
FUNCTION u32 number_of_row(MapUpdate update, u32 row) {
  return update.rule.kind == kKeepsFirst ? update.rows.count.bound - row : row + 1u;
}

FUNCTION u32 row_of_number(MapUpdate update, u32 number) {
  return update.rule.kind == kKeepsFirst ? update.rows.count.bound - number : number - 1u;
}

FUNCTION u64 key_of_number(MapUpdate update, u32 number) {
  return key_of_item(update.table, update.rows, row_of_number(update, number));
}

FUNCTION u64 widened(MapUpdate update, u32 value) {
  const bool extends_sign = update.table.value_words == 2u && update.rule.signed_values != 0u;
  return extends_sign ? u64(i64(i32(value))) : u64(value);
}

// Where the rows have no values.
FUNCTION u64 implied_value(MapUpdate update, u32 row) {
  return widened(update, update.rule.kind == kTakesSum ? 1u : row);
}

FUNCTION u64 value_of_row(MapUpdate update, u32 row) {
  if (update.given_value_words == 2u) return load_or(update.rows.values, row, u64(0u));
  return widened(update, load_or(update.rows.values, row, u32(implied_value(update, row))));
}

// In place of a slot, for an entry that the update leaves alone.
const u32 kUnchanged = 0xFFFFFFFEu;

// Returns what `commit_entry` needs, and counts the key if it is new. It changes nothing, so the
// batch may still fail. Every lane of the wave must call it.
FUNCTION u32 locate_entry(MapUpdate update, bool has_key, u64 key, INOUT(u32) new_keys) {
  const SearchResult found = search(update.table, has_key, key, kTableIsRead);
  if (has_key && !found.is_live) ++new_keys;
  return found.is_live && update.rule.kind == kKeepsFirst ? kUnchanged : found.slot;
}

// Every lane of the workgroup must call it.
FUNCTION void count_new_keys(MapUpdate update, u32 new_keys) {
  const u32 total = group_sum(new_keys).total;
  if (group_lane() == 0u && total != 0u) atomic_add(update.counters, kNewKeysWord, total);
}

// Only one lane may have this key.
FUNCTION void commit_entry(MapUpdate update, u32 slot, u64 key, u64 value) {
  const TableMemory table = update.table;
  if (slot == kNoSlot) {
    add_new_key(table, key, value);
    return;
  }
  const U32Ptr header = header_of(table, slot);
  if ((atomic_load(header, kFlagsWord) & erased_bit(table, slot)) != 0u) {
    atomic_and(header, kFlagsWord, ~erased_bit(table, slot));
  } else if (update.rule.kind >= kTakesSum) {
    value = updated_value(update.rule.kind, flip_of(update.rule, table.value_words),
                          value_in(table, slot), value);
  }
  write_field(value_address(table, slot), table.value_words, value);
}

DIALECT_END

#endif
