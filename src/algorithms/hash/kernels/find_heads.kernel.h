// Looks each key up in a multimap.
#include "algorithms/hash/kernels/chained_table.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, FindHeadsArgs args) {
  const u32 item = global_lane(launch);
  if (item >= count_of(args.items.count)) return;
  const u32 head = find_head(args.table, key_of_item(args.table, args.items, item));
  store_if_present(args.heads, item, head);
  if (is_present(args.counts)) {
    store(U32Ptr(args.counts.address), item,
          head != kNoNode ? load(ConstU32Ptr(totals_address(args.table)), head - 1u) : 0u);
  }
}

DIALECT_END
