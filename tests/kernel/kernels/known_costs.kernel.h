// Does one of each thing that the simulator counts. Lanes are `parameter` words apart in shared
// memory, and share a global counter in fours. Only the first workgroup has work.
#include "kernel/wave.h"
#include "tests/kernel/kernels/probe_args.h"

DIALECT_BEGIN

SHARED_ARRAY(u32, sh_words, 8u * kGroupSize);

FUNCTION void kernel_main(Launch launch, ProbeArgs args) {
  if (launch.group != 0u) return;
  const u32 lane = group_lane();
  sh_words[lane * args.parameter] = lane;
  group_barrier();
  const u32 old = shared_atomic_add(sh_words[lane / 2u * args.parameter], lane);
  atomic_add(args.to, lane / 4u, wave_shuffle(old, wave_lane() ^ 1u));
}

DIALECT_END
