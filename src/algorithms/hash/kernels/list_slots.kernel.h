// Copies out the live entries in any order; a sort follows.
#include "algorithms/hash/kernels/probed_table.h"
#include "kernel/work_list.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ListSlotsArgs args) {
  const TableMemory table = args.table;
  const u32 slot = global_lane(launch);
  const bool live = slot < slot_numbers(table) && is_live(table, slot);
  const u32 index = reserve_entries(launch, args.counter, live ? 1u : 0u).first;
  if (!live) return;
  store_element(args.keys, index, table.key_words, key_in(table, slot));
  store_element_if_present(args.values, index, table.value_words, value_in(table, slot));
}

DIALECT_END
