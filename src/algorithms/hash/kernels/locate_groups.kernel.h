// Looks each key of the group table up in the real one, and counts those that are new.
#include "algorithms/hash/kernels/group_table.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, GroupSlotsArgs args) {
  if (uses_parts(args.update)) return;
  const u32 end = min((launch.group + 1u) * tile_slots(args), args.groups.slots);
  const bool is_empty = load(ConstU32Ptr(args.update.table.words.address), kAdmittedWord) == 0u;
  u32 new_keys = 0u;
  for (u32 first = launch.group * tile_slots(args); first < end; first += kGroupSize) {
    const u32 slot = first + group_lane();
    const u32 number = slot < end ? load(ConstU32Ptr(args.groups.words.address), slot) : 0u;
    u32 table_slot = kNoSlot;
    if (is_empty) {
      if (number != 0u) ++new_keys;
    } else if (wave_ballot(number != 0u) != 0ul) {
      const u64 key = number != 0u ? key_of_number(args.update, number) : 0ul;
      table_slot = locate_entry(args.update, number != 0u, key, new_keys);
    }
    if (number != 0u) store(table_slots(args), slot, table_slot);
  }
  count_new_keys(args.update, new_keys);
}

DIALECT_END
