// Finishes a chunk: adds its kept lines to the table's entry count, and reports their number.
#include "algorithms/dedup/kernels/dedup_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, PublishTotalsArgs args) {
  if (global_lane(launch) != 0u) return;
  const u32 kept = load(args.kept_lines, 0u);
  store(args.entry_count, 0u, load(args.entry_count, 0u) + kept);
  store(args.reported_count, 0u, kept);
}

DIALECT_END
