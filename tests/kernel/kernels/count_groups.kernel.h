// Each workgroup adds one to its own word.
#include "kernel/wave.h"
#include "tests/kernel/kernels/probe_args.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ProbeArgs args) {
  if (group_lane() == 0u) atomic_add(args.to, launch.group, 1u);
}

DIALECT_END
