// Ends the current condition for each line, and drops the lines that have been rejected.
#include "apps/find/kernels/line_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, EndConditionArgs args) {
  const u32 line = global_lane(launch);
  if (line >= count_of(args.lines)) return;
  const u32 verdict = end_condition_of(load(args.verdicts, line), args.ending);
  store(args.verdicts, line, verdict);
  if ((verdict & kRejected) != 0u) store(args.sizes, line, kDroppedLine);
}

DIALECT_END
