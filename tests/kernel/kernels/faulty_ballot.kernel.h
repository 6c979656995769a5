// Wrong on purpose: it counts its wave with a ballot cut to 32 bits.
#include "kernel/wave.h"
#include "tests/kernel/kernels/probe_args.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ProbeArgs args) {
  store(args.to, global_lane(launch), popcount(u32(wave_ballot(true))));
}

DIALECT_END
