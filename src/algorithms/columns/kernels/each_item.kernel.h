// Gives each item of a step a lane. The build compiles it for each step's arguments.
#include "algorithms/columns/kernels/code_steps.h"
#include "algorithms/columns/kernels/finish_step.h"
#include "algorithms/columns/kernels/join_steps.h"
#include "algorithms/columns/kernels/row_steps.h"
#include "algorithms/columns/kernels/string_steps.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, KERNEL_ARGS args) {
  const u32 item = global_lane(launch);
  if (item < args.count) run_item(args, item);
}

DIALECT_END
