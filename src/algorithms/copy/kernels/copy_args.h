#ifndef LOCKSTEP_ALGORITHMS_COPY_KERNELS_COPY_ARGS_H
#define LOCKSTEP_ALGORITHMS_COPY_KERNELS_COPY_ARGS_H

#include "kernel/dialect.h"

DIALECT_BEGIN

const u32 kWidenWordsPerLane = 8u;
const u32 kWidenTileWords = kGroupSize * kWidenWordsPerLane;

struct WidenWordsArgs {
  ConstU32Ptr from;
  U64Ptr to;
  DeviceCount count;
  u32 sign_bit;  // Zero for unsigned words.
};

FUNCTION u64 widened(u32 word, u32 sign_bit) { return u64(word ^ sign_bit) - u64(sign_bit); }

DIALECT_END

#endif
