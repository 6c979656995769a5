// Inserts every entry into an empty table. Entries are distinct, so no comparison is needed.
#include "algorithms/dedup/kernels/dedup_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, RehashEntriesArgs args) {
  const u32 entry = global_lane(launch);
  if (entry >= load(args.table.entry_count, 0u)) return;
  u32 slot = load(args.entries, entry).w & args.table.slot_mask;
  while (atomic_compare_swap(args.table.slots, slot, 0u, entry + 1u) != 0u) {
    slot = (slot + 1u) & args.table.slot_mask;
  }
}

DIALECT_END
