#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_HASH_ARGS_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_HASH_ARGS_H

#include "algorithms/hash/kernels/update_rule.h"

DIALECT_BEGIN

// A table is one allocation. Key and value widths are run-time arguments rather than kernel
// variants, since these kernels are bound by memory latency.
struct TableMemory {
  U32Ptr words;
  u32 capacity;  // Slots or nodes; a multiple of `kSlotsPerWord`.
  u32 key_words;
  u32 value_words;
  u32 seed;
};

const u32 kSlotsPerWord = 32u;

// It starts with two counters: the live entries, and all entries inserted since the last rebuild.
const u32 kSizeWord = 0u;
const u32 kAdmittedWord = 1u;
const u32 kCounterBytes = 32u;

// In an open-addressing table, two state bits per slot follow, then the slots: key and value.
FUNCTION u64 slots_offset(u32 capacity) {
  return u64(kCounterBytes) + u64(divide_up(capacity, 128u)) * 32ul;
}

// In a chained table, four arrays follow: buckets, totals, nodes and values.
FUNCTION u64 totals_offset(u32 capacity) { return u64(kCounterBytes) + u64(capacity) * 4ul; }
FUNCTION u64 nodes_offset(u32 capacity) { return totals_offset(capacity) + u64(capacity) * 4ul; }
FUNCTION u64 values_offset(u32 capacity) { return nodes_offset(capacity) + u64(capacity) * 16ul; }

struct TableItems {
  ConstU32Ptr keys;
  OptionalPtr values;
  DeviceCount count;
};

struct AdmitEntriesArgs {
  U32Ptr counters;
  DeviceCount added;
  u32 limit;
};

// Items with equal keys form a group. One of them, the leader, accesses the table for all.
struct UpdateSlotsArgs {
  TableMemory table;
  TableItems items;
  UpdateRule rule;
  U32Ptr claims;    // The scratch hash table that groups the items.
  U32Ptr groups;    // Each item's slot in `claims`; later, for reductions, the index of its leader.
  U32Ptr slots;     // Each item's slot in the table, kNoSlot for a new key, or kFollower.
  U32Ptr totals;    // For reductions: a 64-bit accumulator per leader, low word first.
  U32Ptr new_keys;  // A counter of the keys that are not yet in the table.
  u32 claim_mask;
};

struct FindSlotsArgs {
  TableMemory table;
  TableItems items;
  OptionalPtr values;
  BytePtr found;
};

struct EraseKeysArgs {
  TableMemory table;
  TableItems items;
};

struct MoveSlotsArgs {
  TableMemory from;
  TableMemory to;
};

struct ListSlotsArgs {
  TableMemory table;
  U32Ptr keys;
  OptionalPtr values;  // Null for a set.
  u32 counter;
};

struct StagePairsArgs {
  TableMemory table;
  TableItems items;  // If `values` is null, an item's value is its index.
  U32Ptr keys;
  U32Ptr values;
};

struct FindHeadsArgs {
  TableMemory table;
  TableItems items;
  OptionalPtr heads;
  OptionalPtr counts;
};

struct LinkRunsArgs {
  TableMemory table;
  TableItems items;   // Equal keys must be adjacent.
  OptionalPtr heads;  // Null when the table is empty.
};

struct TotalOffsetsArgs {
  ConstU32Ptr offsets;
  U32Ptr total;
  u32 key_count;
};

struct GatherValuesArgs {
  TableMemory table;
  OptionalPtr heads;  // Null when listing the whole table, where offset i belongs to node i.
  ConstU32Ptr offsets;
  DeviceCount total;
  U32Ptr values;
  OptionalPtr owners;
  OptionalPtr keys;
  u32 key_count;
};

DIALECT_END

#endif
