// The last step of an update: each group's leader inserts its key, or updates the existing value.
#include "algorithms/hash/kernels/item_groups.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, UpdateSlotsArgs args) {
  const u32 item = global_lane(launch);
  if (item >= count_of(args.items.count)) return;
  const u32 slot = load(ConstU32Ptr(args.slots.address), item);
  if (slot == kFollower) return;

  const TableMemory table = args.table;
  const u64 flip = flip_of(args.rule, table.value_words);
  const u64 value = args.rule.kind >= kTakesSum
                        ? load(ConstU64Ptr(args.totals.address), item) ^ flip
                        : value_of_item(table, args.items, item, 0ul);
  if (slot == kNoSlot) {
    add_new_key(table, key_of_item(table, args.items, item), value);
  } else if (args.rule.kind != kKeepsFirst) {
    // Not `value_in`: its read-only loads are invalid for memory that this dispatch writes.
    const U32Ptr field = U32Ptr(value_address(table, slot));
    const u64 high = table.value_words == 2u ? u64(load(field, 1u)) << 32 : 0ul;
    write_field(field.address, table.value_words,
                updated_value(args.rule.kind, flip, high | u64(load(field, 0u)), value));
  }
}

DIALECT_END
