// Looks each key up in a map or a set.
#include "algorithms/hash/kernels/probed_table.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, FindSlotsArgs args) {
  const u32 item = global_lane(launch);
  if (item >= count_of(args.items.count)) return;
  const u32 slot = live_slot_with(args.table, key_of_item(args.table, args.items, item));
  store(args.found, item, slot != kNoSlot ? 1u : 0u);
  if (is_present(args.values)) {
    store_element(U32Ptr(args.values.address), item, args.table.value_words,
                  slot != kNoSlot ? value_in(args.table, slot) : 0ul);
  }
}

DIALECT_END
