// Hands the size of an output to the caller, and fails the batch if it will not fit.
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
