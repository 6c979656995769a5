// Each item adds its value to its group's total, and each leader looks for its key in the table.
#include "algorithms/hash/kernels/item_groups.h"

DIALECT_BEGIN

// The carries come to the same whatever the order. Of a wide maximum, this takes the high word.
FUNCTION void add_to_total(UpdateSlotsArgs args, u32 leader, u64 value) {
  const u32 low = u32(value);
  const u32 high = u32(value >> 32);
  const bool wide = args.table.value_words == 2u;
  if (args.rule.kind == kTakesSum) {
    const u32 carry = atomic_add(args.totals, 2u * leader, low) > ~low ? 1u : 0u;
    if (wide && high + carry != 0u) atomic_add(args.totals, 2u * leader + 1u, high + carry);
  } else {
    atomic_max(args.totals, 2u * leader + (wide ? 1u : 0u), wide ? high : low);
  }
}

FUNCTION void kernel_main(Launch launch, UpdateSlotsArgs args) {
  const u32 item = global_lane(launch);
  u32 slot = kFollower;
  if (item < count_of(args.items.count)) {
    const u32 number = load(ConstU32Ptr(args.claims.address), load(args.groups, item));
    const u32 leader = item_numbered(args, number);
    if (args.rule.kind >= kTakesSum) {
      add_to_total(args, leader, flipped_value(args, item));
      store(args.groups, item, leader);
    }
    if (item == leader) {
      slot = live_slot_with(args.table, key_of_item(args.table, args.items, item));
    }
    store(args.slots, item, slot);
  }
  add_over_wave(args.new_keys, 0u, slot == kNoSlot ? 1u : 0u);
}

DIALECT_END
