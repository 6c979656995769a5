// Writes the last offset as the total, or 2^32 - 1 if the scan overflowed, which shows as a
// decreasing offset.
#include "algorithms/hash/kernels/hash_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, TotalOffsetsArgs args) {
  const u32 key = global_lane(launch);
  if (key >= args.key_count) return;
  const u32 end = load(args.offsets, key + 1u);
  if (end < load(args.offsets, key)) atomic_max(args.total, 0u, ~0u);
  if (key + 1u == args.key_count) atomic_max(args.total, 0u, end);
}

DIALECT_END
