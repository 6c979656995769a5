// Searches among runs: of equal keys that are adjacent, and of each key's results.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_RUNS_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_RUNS_H

#include "algorithms/hash/kernels/table_items.h"

DIALECT_BEGIN

FUNCTION bool starts_run(TableMemory table, TableItems items, u32 item, u64 key) {
  return item == 0u || key_of_item(table, items, item - 1u) != key;
}

FUNCTION u32 end_of_run(TableMemory table, TableItems items, u32 first, u64 key) {
  const u32 count = count_of(items.count);
  // Galloping search, since most runs are short.
  u32 inside = first;
  u32 outside = first + 1u;
  while (outside < count && key_of_item(table, items, outside) == key) {
    inside = outside;
    outside = min(2u * outside - first, count);
  }
  while (outside - inside > 1u) {
    const u32 middle = inside + (outside - inside) / 2u;
    if (key_of_item(table, items, middle) == key) {
      inside = middle;
    } else {
      outside = middle;
    }
  }
  return outside;
}

// Binary search for the key that output `position` belongs to: the last whose offset is not
// greater.
FUNCTION u32 owner_of(ConstU32Ptr offsets, u32 key_count, u32 position) {
  u32 owner = 0u;
  for (u32 past = key_count; past - owner > 1u;) {
    const u32 middle = owner + (past - owner) / 2u;
    if (load(offsets, middle) <= position) {
      owner = middle;
    } else {
      past = middle;
    }
  }
  return owner;
}

DIALECT_END

#endif
