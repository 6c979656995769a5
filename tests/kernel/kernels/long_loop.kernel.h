// Steps a generator `parameter` times.
#include "kernel/wave.h"
#include "tests/kernel/kernels/probe_args.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ProbeArgs args) {
  u32 state = 1u;
  for (u32 i = 0u; i < args.parameter; ++i) state = state * 1664525u + 1013904223u;
  store(args.to, global_lane(launch), state);
}

DIALECT_END
