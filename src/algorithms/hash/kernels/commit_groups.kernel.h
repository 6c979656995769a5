// Writes each key of the group table to the real one. Both are in order of hash, so neighbouring
// lanes reach neighbouring buckets.
#include "algorithms/hash/kernels/group_table.h"

DIALECT_BEGIN

FUNCTION u64 value_of_group(GroupSlotsArgs args, u32 slot, u32 number) {
  const MapUpdate update = args.update;
  if (update.rule.kind < kTakesSum) return value_of_row(update, row_of_number(update, number));
  u64 total = u64(load(low_totals(args.groups), slot));
  if (update.table.value_words == 2u) total |= u64(load(high_totals(args.groups), slot)) << 32;
  return total ^ flip_of(update.rule, update.table.value_words);
}

FUNCTION void kernel_main(Launch launch, GroupSlotsArgs args) {
  if (uses_parts(args.update)) return;
  const u32 end = min((launch.group + 1u) * tile_slots(args), args.groups.slots);
  for (u32 slot = launch.group * tile_slots(args) + group_lane(); slot < end; slot += kGroupSize) {
    const u32 number = load(ConstU32Ptr(args.groups.words.address), slot);
    const u32 table_slot = number != 0u ? load(table_slots(args), slot) : kUnchanged;
    if (table_slot == kUnchanged) continue;
    commit_entry(args.update, table_slot, key_of_number(args.update, number),
                 value_of_group(args, slot, number));
  }
}

DIALECT_END
