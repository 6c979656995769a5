// Copies exactly `count` elements, where the count may be in device memory.
#include "kernel/kernel.h"
#include "runtime/kernels/runtime_args.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, CopyCountedArgs args) {
  const u64 tile_start = u64(launch.group) * u64(kCopyTileBytes);
  const u64 all_bytes = u64(count_of(args.count)) * u64(args.element_bytes);
  const u32 bytes = u32(min(all_bytes - tile_start, u64(kCopyTileBytes)));
  const u64 from = args.from.address + tile_start;
  const u64 to = args.to.address + tile_start;

  UNROLL
  for (u32 row = 0u; row < kCopyWordsPerLane; ++row) {
    const u32 word = row * kGroupSize + group_lane();
    if (word < bytes / 4u) store(U32Ptr(to), word, load(ConstU32Ptr(from), word));
  }
  const u32 tail = (bytes & ~3u) + group_lane();
  if (tail < bytes) store(BytePtr(to), tail, load(ConstBytePtr(from), tail));
}

DIALECT_END
