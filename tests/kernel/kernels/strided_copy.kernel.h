// Copies every `parameter`-th word, without looking where the input ends.
#include "kernel/wave.h"
#include "tests/kernel/kernels/probe_args.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ProbeArgs args) {
  const u32 value = load(args.from, global_lane(launch) * args.parameter);
  store(args.to, global_lane(launch), value);
}

DIALECT_END
