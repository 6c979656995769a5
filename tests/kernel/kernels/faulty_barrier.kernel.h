// Reverses each workgroup through shared memory. `parameter` picks the barrier between the write
// and the read: 0 none, 1 the wave's, and 2 the workgroup's, which alone is right.
#include "kernel/wave.h"
#include "tests/kernel/kernels/probe_args.h"

DIALECT_BEGIN

SHARED_ARRAY(u32, sh_values, kGroupSize);

FUNCTION void kernel_main(Launch launch, ProbeArgs args) {
  sh_values[group_lane()] = load(args.from, global_lane(launch));
  if (args.parameter == 1u) wave_barrier();
  if (args.parameter == 2u) group_barrier();
  store(args.to, global_lane(launch), sh_values[kGroupSize - 1u - group_lane()]);
}

DIALECT_END
