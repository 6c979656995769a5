// The second step of an update: each item is reduced into its group's accumulator, and each leader
// looks its key up in the table.
#include "algorithms/hash/kernels/item_groups.h"

DIALECT_BEGIN

// A 64-bit reduction with 32-bit atomics. A sum propagates its carries, whose total is the same in
// any order. A 64-bit maximum reduces only the high word here; max_low_words does the rest.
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
    const u32 leader = item_of_number(args, number);
    if (args.rule.kind >= kTakesSum) {
      add_to_total(args, leader, flipped_value(args, item));
      store(args.groups, item, leader);
    }
    if (item == leader) {
      slot = live_slot_with(args.table, key_of_item(args.table, args.items, item));
    }
    store(args.slots, item, slot);
  }
  wave_aggregated_add(args.new_keys, 0u, slot == kNoSlot ? 1u : 0u);
}

DIALECT_END
