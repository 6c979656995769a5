// Erases keys from a multimap. Of several lanes with the same key, only the one whose atomic clears
// the total subtracts it from the size.
#include "algorithms/hash/kernels/chained_table.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, EraseKeysArgs args) {
  const u32 item = global_lane(launch);
  u32 erased = 0u;
  if (item < count_of(args.items.count)) {
    const u32 head = find_head(args.table, key_of_item(args.table, args.items, item));
    if (head != kNoNode) erased = atomic_and(U32Ptr(totals_address(args.table)), head - 1u, 0u);
  }
  wave_aggregated_add(args.table.words, kSizeWord, 0u - erased);
}

DIALECT_END
