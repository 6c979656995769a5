// Copies keys and values to scratch memory, where they can be sorted.
#include "algorithms/hash/kernels/table_items.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, StagePairsArgs args) {
  const TableMemory table = args.table;
  const u32 item = global_lane(launch);
  if (item >= count_of(args.items.count)) return;
  store_element(args.keys, item, table.key_words, key_of_item(table, args.items, item));
  store_element(args.values, item, table.value_words,
                value_of_item(table, args.items, item, u64(item)));
}

DIALECT_END
