#ifndef LOCKSTEP_ALGORITHMS_COPY_KERNELS_STRIDED_ARGS_H
#define LOCKSTEP_ALGORITHMS_COPY_KERNELS_STRIDED_ARGS_H

#include "kernel/dialect.h"

DIALECT_BEGIN

const u32 kMaxAxes = 8u;
const u32 kStridedItemsPerLane = 4u;
const u32 kStridedTileItems = kGroupSize * kStridedItemsPerLane;

// In the order of `Recoding`.
const u32 kFloat16ToKey = 1u;
const u32 kKeyToFloat16 = 2u;
const u32 kBfloat16ToKey = 3u;
const u32 kKeyToBfloat16 = 4u;

struct CopyStridedArgs {
  ConstBytePtr from;
  BytePtr to;
  u32 count;
  u32 first;
  u32 from_bytes;
  u32 to_bytes;
  u32 recoding;
  u32 axes;
  u32 sizes[kMaxAxes];    // The innermost first.
  u32 strides[kMaxAxes];  // In elements. Negative ones wrap around.
};

FUNCTION u32 source_index(CopyStridedArgs args, u32 item) {
  u32 index = args.first;
  UNROLL
  for (u32 axis = 0u; axis < kMaxAxes; ++axis) {
    if (axis + 1u == args.axes) index += item * args.strides[axis];
    if (axis + 1u < args.axes) {
      index += item % args.sizes[axis] * args.strides[axis];
      item /= args.sizes[axis];
    }
  }
  return index;
}

// A key is a float32 that has the 16-bit float's sign, order and class. A float16's exponent keeps
// its bias, so its value differs, but no subnormal needs normalising and every bit comes back.
FUNCTION u32 recoded(u32 bits, u32 recoding) {
  if (recoding == kBfloat16ToKey) return bits << 16u;
  if (recoding == kKeyToBfloat16) return bits >> 16u;
  if (recoding == kKeyToFloat16) return ((bits >> 16u) & 0x8000u) | ((bits >> 13u) & 0x7FFFu);
  if (recoding != kFloat16ToKey) return bits;
  const u32 magnitude = bits & 0x7FFFu;
  const u32 not_finite = magnitude >= 0x7C00u ? 0x70000000u : 0u;
  return ((bits & 0x8000u) << 16u) | not_finite | (magnitude << 13u);
}

DIALECT_END

#endif
