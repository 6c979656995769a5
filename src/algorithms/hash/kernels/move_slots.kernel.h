// Rehashes the live entries into an empty table, which frees the slots of erased keys.
#include "algorithms/hash/kernels/probed_table.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, MoveSlotsArgs args) {
  const u32 slot = global_lane(launch);
  if (slot < slot_numbers(args.from) && is_live(args.from, slot)) {
    add_new_key(args.to, key_in(args.from, slot), value_in(args.from, slot));
  }
}

DIALECT_END
