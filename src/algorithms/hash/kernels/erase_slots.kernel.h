// Erases keys from a map or set. Of several lanes with the same key, only the one whose atomic
// clears the live bit decrements the size.
#include "algorithms/hash/kernels/probed_table.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, EraseKeysArgs args) {
  const u32 item = global_lane(launch);
  bool erased = false;
  if (item < count_of(args.items.count)) {
    const u32 slot = first_slot_with(args.table, key_of_item(args.table, args.items, item));
    erased = slot != kNoSlot && (atomic_and(args.table.words, live_word(slot), ~slot_bit(slot)) &
                                 slot_bit(slot)) != 0u;
  }
  wave_aggregated_add(args.table.words, kSizeWord, erased ? ~0u : 0u);
}

DIALECT_END
