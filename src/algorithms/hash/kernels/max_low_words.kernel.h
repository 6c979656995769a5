// The second half of a 64-bit maximum with 32-bit atomics: reduces the low words of the values that
// have the maximal high word.
#include "algorithms/hash/kernels/item_groups.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, UpdateSlotsArgs args) {
  const u32 item = global_lane(launch);
  if (item >= count_of(args.items.count)) return;
  const u32 leader = load(ConstU32Ptr(args.groups.address), item);
  const u64 value = flipped_value(args, item);
  if (u32(value >> 32) == load(args.totals, 2u * leader + 1u)) {
    atomic_max(args.totals, 2u * leader, u32(value));
  }
}

DIALECT_END
