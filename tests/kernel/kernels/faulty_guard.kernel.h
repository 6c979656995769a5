// Wrong on purpose: only a branch keeps a wave-uniform load from a null pointer, or from index -1.
// It gives word `parameter - 1`, or zero if there is none.
#include "kernel/wave.h"
#include "tests/kernel/kernels/probe_args.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ProbeArgs args) {
  u32 value = 0u;
  if (min(args.from.address, u64(args.parameter)) != 0ul)
    value = load(args.from, args.parameter - 1u);
  store(args.to, global_lane(launch), value);
}

DIALECT_END
