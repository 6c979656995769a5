// a * b + c, then less a: a compiler would fuse these if it were allowed to.
#include "kernel/wave.h"
#include "tests/kernel/kernels/probe_args.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ProbeArgs args) {
  const ConstF32Ptr from = ConstF32Ptr(args.from.address);
  const u32 lane = global_lane(launch);
  const f32 a = load(from, 3u * lane);
  const f32 sum =
      float_add(float_multiply(a, load(from, 3u * lane + 1u)), load(from, 3u * lane + 2u));
  store(F32Ptr(args.to.address), lane, float_subtract(sum, a));
}

DIALECT_END
