// Gathers a strided view into a contiguous array, and recodes its elements.
#include "algorithms/copy/kernels/strided_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION u64 load_element(u64 address, u32 bytes) {
  if (bytes == 8u) return load(ConstU64Ptr(address), 0u);
  if (bytes == 4u) return u64(load(ConstU32Ptr(address), 0u));
  const u32 low = load(ConstBytePtr(address), 0u);
  return u64(bytes == 1u ? low : low | (load(ConstBytePtr(address), bytes - 1u) << 8u));
}

FUNCTION void store_element(u64 address, u32 bytes, u64 element) {
  if (bytes == 8u) store(U64Ptr(address), 0u, element);
  if (bytes == 4u) store(U32Ptr(address), 0u, u32(element));
  if (bytes <= 2u) store(BytePtr(address), 0u, u32(element) & 0xFFu);
  if (bytes == 2u) store(BytePtr(address), 1u, u32(element) >> 8u);
}

FUNCTION void kernel_main(Launch launch, CopyStridedArgs args) {
  for (u32 row = 0u; row < kStridedItemsPerLane; ++row) {
    const u32 item = launch.group * kStridedTileItems + row * kGroupSize + group_lane();
    if (item >= args.count) return;
    const u64 offset = u64(source_index(args, item)) * u64(args.from_bytes);
    u64 element = load_element(args.from.address + offset, args.from_bytes);
    if (args.from_bytes != 8u) element = u64(recoded(u32(element), args.recoding));
    store_element(args.to.address + u64(item) * u64(args.to_bytes), args.to_bytes, element);
  }
}

DIALECT_END
