// Drops each line that an automaton has rejected.
#include "apps/find/kernels/automaton_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, DropRejectedArgs args) {
  const u32 line = global_lane(launch);
  if (line < count_of(args.lines) && (load(args.verdicts, line) & kRejected) != 0u) {
    store(args.sizes, line, kDroppedLine);
  }
}

DIALECT_END
