#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_HASH_ARGS_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_HASH_ARGS_H

#include "algorithms/hash/kernels/update_rule.h"

DIALECT_BEGIN

// A table is one allocation. Widths are arguments, since these kernels only wait for memory.
struct TableMemory {
  U32Ptr words;
  u32 places;  // Slots or nodes; a multiple of `kPlacesPerWord`.
  u32 key_words;
  u32 value_words;
  u32 padding;
};

const u32 kPlacesPerWord = 32u;

// It starts with two counters: the entries, and all that were ever admitted to this memory.
const u32 kSizeWord = 0u;
const u32 kAdmittedWord = 1u;
const u32 kCounterBytes = 32u;

// A probed table goes on with two bits for each slot, and then the slots: a key and its value.
FUNCTION u64 slots_offset(u32 places) {
  return u64(kCounterBytes) + u64(divide_up(places, 128u)) * 32ul;
}

// A chained table goes on with four arrays: buckets, totals, nodes and values.
FUNCTION u64 totals_offset(u32 places) { return u64(kCounterBytes) + u64(places) * 4ul; }
FUNCTION u64 nodes_offset(u32 places) { return totals_offset(places) + u64(places) * 4ul; }
FUNCTION u64 values_offset(u32 places) { return nodes_offset(places) + u64(places) * 16ul; }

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

// Items with equal keys form a group, whose leader alone touches the table.
struct UpdateSlotsArgs {
  TableMemory table;
  TableItems items;
  UpdateRule rule;
  U32Ptr claims;
  U32Ptr groups;    // Each item's claim, and later its leader.
  U32Ptr slots;     // Each item's slot in the table, or why it has none.
  U32Ptr totals;    // For reductions: two words a leader, the low one first.
  U32Ptr new_keys;  // Their number.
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
  TableItems items;  // With no values, each item's index stands for one.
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
  TableItems items;   // Equal keys are neighbours.
  OptionalPtr heads;  // Null when the table is empty.
};

struct TotalOffsetsArgs {
  ConstU32Ptr offsets;
  U32Ptr total;
  u32 key_count;
};

struct GatherValuesArgs {
  TableMemory table;
  OptionalPtr heads;  // Null when there is an offset for each node of the table.
  ConstU32Ptr offsets;
  DeviceCount total;
  U32Ptr values;
  OptionalPtr owners;
  OptionalPtr keys;
  u32 key_count;
};

DIALECT_END

#endif
