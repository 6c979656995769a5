// Writes the size of each line, without its separator.
#include "algorithms/lines/kernels/lines_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, MeasureLinesArgs args) {
  const u32 line = global_lane(launch);
  if (line >= count_of(args.lines)) return;
  store(args.sizes, line, load(args.starts, line + 1u) - load(args.starts, line) - 1u);
}

DIALECT_END
