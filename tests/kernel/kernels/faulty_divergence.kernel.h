// Wrong on purpose: only the first `parameter` lanes reach the barrier.
#include "kernel/wave.h"
#include "tests/kernel/kernels/probe_args.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ProbeArgs args) {
  if (group_lane() < args.parameter) group_barrier();
  store(args.to, global_lane(launch), 0u);
}

DIALECT_END
