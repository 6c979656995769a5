// The layout of a HashMultimap, which uses separate chaining. A run is the values that one batch
// inserted for one key. They are contiguous, and the node at the index of the first describes the
// run. A link is a node's index plus one, so that zero is null.
//
// A key's first run is its head node, which is on a bucket's chain. Later runs link back to it:
//   head:       (key low, key high, next head in the bucket, newest run)
//   later run:  (values in older runs, previous run, jump link, runs that the jump skips)
//
// Jump links follow Myers's random-access stack, so any value is reached in O(log runs) steps.
// `totals` holds a key's value count at its head's index, and zero elsewhere.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_CHAINED_TABLE_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_CHAINED_TABLE_H

#include "algorithms/hash/kernels/table_items.h"

DIALECT_BEGIN

const u32 kNoNode = 0u;
const u32 kNewestRunWord = 3u;

FUNCTION u64 buckets_address(TableMemory table) { return table.words.address + u64(kCounterBytes); }

FUNCTION u64 totals_address(TableMemory table) {
  return table.words.address + totals_offset(table.capacity);
}

FUNCTION u64 node_address(TableMemory table, u32 link) {
  return table.words.address + nodes_offset(table.capacity) + u64(link - 1u) * 16ul;
}

FUNCTION u64 values_address(TableMemory table) {
  return table.words.address + values_offset(table.capacity);
}

FUNCTION u32x4 read_node(TableMemory table, u32 link) {
  return load(ConstU32x4Ptr(node_address(table, link)), 0u);
}

FUNCTION u64 key_of_head(u32x4 head) { return u64(head.x) | (u64(head.y) << 32); }
FUNCTION u32 bucket_of(TableMemory table, u64 key) {
  return home_of(hash_key(key, table.seed), table.capacity);
}

// Returns the key's head, or kNoNode. An erased key keeps its head, with a total of zero, until the
// table is rebuilt.
FUNCTION u32 find_head(TableMemory table, u64 key) {
  u32 link = load(ConstU32Ptr(buckets_address(table)), bucket_of(table, key));
  for (bool found = false; !found && link != kNoNode;) {
    const u32x4 head = read_node(table, link);
    found = key_of_head(head) == key;
    if (!found) link = head.z;
  }
  return link;
}

DIALECT_END

#endif
