// Helpers for the kernels of a map's update: group_items, locate_groups and commit_groups.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_ITEM_GROUPS_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_ITEM_GROUPS_H

#include "algorithms/hash/kernels/probed_table.h"

DIALECT_BEGIN

// Stored in place of a slot for an item that is not its group's leader.
const u32 kFollower = 0xFFFFFFFEu;

// The item with the lowest number becomes the leader, so numbering is reversed when the last value
// must win.
FUNCTION u32 number_of_item(UpdateSlotsArgs args, u32 item) {
  return args.rule.kind == kKeepsLast ? args.items.count.bound - item : item + 1u;
}

FUNCTION u32 item_of_number(UpdateSlotsArgs args, u32 number) {
  return args.rule.kind == kKeepsLast ? args.items.count.bound - number : number - 1u;
}

FUNCTION u64 flipped_value(UpdateSlotsArgs args, u32 item) {
  return value_of_item(args.table, args.items, item, 1ul) ^
         flip_of(args.rule, args.table.value_words);
}

DIALECT_END

#endif
