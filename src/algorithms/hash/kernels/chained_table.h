// The nodes of a HashMultimap. The values that one batch gives one key lie together, as a run, and
// the node with the index of the run's first value describes it. A link is that index plus one.
//
// A key's first run is its head, which a bucket chains:  (key low, key high, next head, newest run)
// A later run links back towards the head:               (values before, older run, jump, span)
//
// A jump skips `span` runs. They are laid out as in Myers's random-access stack, so any value is
// reached in a logarithmic number of steps. A head's total counts its values; any other's is zero.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_CHAINED_TABLE_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_CHAINED_TABLE_H

#include "algorithms/hash/kernels/table_items.h"

DIALECT_BEGIN

const u32 kNoNode = 0u;
const u32 kNewestRunWord = 3u;

FUNCTION u64 buckets_address(TableMemory table) { return table.words.address + u64(kCounterBytes); }

FUNCTION u64 totals_address(TableMemory table) {
  return table.words.address + totals_offset(table.places);
}

FUNCTION u64 node_address(TableMemory table, u32 link) {
  return table.words.address + nodes_offset(table.places) + u64(link - 1u) * 16ul;
}

FUNCTION u64 values_address(TableMemory table) {
  return table.words.address + values_offset(table.places);
}

FUNCTION u32x4 read_node(TableMemory table, u32 link) {
  return load(ConstU32x4Ptr(node_address(table, link)), 0u);
}

FUNCTION u64 key_of_head(u32x4 head) { return u64(head.x) | (u64(head.y) << 32); }
FUNCTION u32 bucket_of(TableMemory table, u64 key) { return home_of(hash_key(key), table.places); }

// An erased key keeps its head, with a total of zero, until the table is rebuilt.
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
