// Copies 32-bit integers into 64-bit ones.
#include "algorithms/copy/kernels/copy_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, WidenWordsArgs args) {
  const u32 count = count_of(args.count);
  UNROLL
  for (u32 row = 0u; row < kWidenWordsPerLane; ++row) {
    const u32 i = launch.group * kWidenTileWords + row * kGroupSize + group_lane();
    if (i < count) store(args.to, i, widened(load(args.from, i), args.sign_bit));
  }
}

DIALECT_END
