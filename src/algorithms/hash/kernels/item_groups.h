// What the steps of a map's update share.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_ITEM_GROUPS_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_ITEM_GROUPS_H

#include "algorithms/hash/kernels/probed_table.h"

DIALECT_BEGIN

// In place of a slot, for an item that does not lead its group.
const u32 kFollower = 0xFFFFFFFEu;

// The lowest number leads, so items count down when the last value wins.
FUNCTION u32 number_of_item(UpdateSlotsArgs args, u32 item) {
  return args.rule.kind == kKeepsLast ? args.items.count.bound - item : item + 1u;
}

FUNCTION u32 item_numbered(UpdateSlotsArgs args, u32 number) {
  return args.rule.kind == kKeepsLast ? args.items.count.bound - number : number - 1u;
}

FUNCTION u64 flipped_value(UpdateSlotsArgs args, u32 item) {
  return value_of_item(args.table, args.items, item, 1ul) ^
         flip_of(args.rule, args.table.value_words);
}

DIALECT_END

#endif
