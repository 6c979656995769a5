// Writes an output's required size, and fails the batch if that exceeds its capacity.
#include "algorithms/scan/kernels/scan_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ReportCountArgs args) {
  if (group_lane() != 0u) return;
  const u32 total = load(args.total, 0u);
  store(args.reported, 0u, total);
  if (total > args.capacity) fail(launch, kFailOutputTooSmall);
}

DIALECT_END
