// Retrieves a multimap's values with one lane per output value, which balances the load when a key
// has very many.
#include "algorithms/hash/kernels/chained_table.h"
#include "algorithms/hash/kernels/runs.h"

DIALECT_BEGIN

FUNCTION u32 values_before(TableMemory table, u32 head, u32 link) {
  return link == head ? 0u : read_node(table, link).x;
}

// The index in the value pool of a key's `rank`-th value, found along the jump links.
FUNCTION u32 index_of_value(TableMemory table, u32 head, u32 newest, u32 rank) {
  u32 link = newest;
  u32 before = values_before(table, head, link);
  while (before > rank) {
    const u32x4 run = read_node(table, link);
    link = values_before(table, head, run.z) > rank ? run.z : run.y;
    before = values_before(table, head, link);
  }
  return link - 1u + rank - before;
}

FUNCTION void kernel_main(Launch launch, GatherValuesArgs args) {
  const TableMemory table = args.table;
  const u32 position = global_lane(launch);
  if (position >= count_of(args.total)) return;
  const u32 owner = owner_of(args.offsets, args.key_count, position);
  const u32 head = load_or(args.heads, owner, owner + 1u);
  const u32x4 node = read_node(table, head);
  const u32 index = index_of_value(table, head, node.w, position - load(args.offsets, owner));

  store_element(args.values, position, table.value_words,
                load_element(ConstU32Ptr(values_address(table)), index, table.value_words));
  store_if_present(args.owners, position, owner);
  store_element_if_present(args.keys, position, table.key_words, key_of_head(node));
}

DIALECT_END
