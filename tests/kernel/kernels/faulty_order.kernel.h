// Wrong on purpose: the result is the order in which lanes won an atomic.
#include "kernel/wave.h"
#include "tests/kernel/kernels/probe_args.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ProbeArgs args) {
  store(args.to, 1u + atomic_add(args.to, 0u, 1u), global_lane(launch));
}

DIALECT_END
