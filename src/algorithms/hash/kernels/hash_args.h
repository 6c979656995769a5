#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_HASH_ARGS_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_HASH_ARGS_H

#include "algorithms/hash/kernels/update_rule.h"

DIALECT_BEGIN

// A table is one allocation. Key and value widths are run-time arguments, since most of these
// kernels are bound by memory latency. See `with_compiled_widths` for the others.
struct TableMemory {
  U32Ptr words;
  u32 capacity;  // A map's buckets, or a multimap's nodes.
  u32 key_words;
  u32 value_words;
  u32 seed;
};

// It starts with two counters: the live entries, and all entries inserted since the last rebuild.
const u32 kSizeWord = 0u;
const u32 kAdmittedWord = 1u;
const u32 kCounterBytes = 32u;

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
