// Increments the 64-bit count of each line's entry, with 32-bit atomics and a carry.
#include "algorithms/dedup/kernels/dedup_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, CountRepeatsArgs args) {
  const u32 line = global_lane(launch);
  if (line >= count_of(args.chunk.lines) || load(args.chunk.sizes, line) == kDroppedLine) return;
  const u32 entry = load(args.table.slots, load(args.line_slots, line)) - 1u;
  if (atomic_add(args.counts, 2u * entry, 1u) == 0xFFFFFFFFu) {
    atomic_add(args.counts, 2u * entry + 1u, 1u);
  }
}

DIALECT_END
