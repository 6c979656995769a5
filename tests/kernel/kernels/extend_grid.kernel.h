// Each lane adds as many workgroups as its word says to the grid whose record is `parameter`.
#include "kernel/work_list.h"
#include "tests/kernel/kernels/probe_args.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ProbeArgs args) {
  extend_grid(launch, args.parameter, load(args.from, global_lane(launch)));
}

DIALECT_END
