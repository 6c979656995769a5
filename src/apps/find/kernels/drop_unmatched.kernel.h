// Drops each line that lacks one of the substrings.
#include "apps/find/kernels/find_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, DropUnmatchedArgs args) {
  const u32 line = global_lane(launch);
  if (line < count_of(args.lines) && load(args.matched, line) != args.substrings) {
    store(args.sizes, line, kDroppedLine);
  }
}

DIALECT_END
