#ifndef LOCKSTEP_RUNTIME_KERNELS_RUNTIME_ARGS_H
#define LOCKSTEP_RUNTIME_KERNELS_RUNTIME_ARGS_H

#include "kernel/dialect.h"

DIALECT_BEGIN

struct PlanGridArgs {
  DeviceCount count;
  u32 items_per_group;
  u32 record;
};

const u32 kCopyWordsPerLane = 8u;
const u32 kCopyTileBytes = kGroupSize * kCopyWordsPerLane * 4u;

struct CopyCountedArgs {
  ConstBytePtr from;
  BytePtr to;
  DeviceCount count;
  u32 element_bytes;  // A power of two.
};

struct KnownAnswerArgs {
  ConstU64Ptr questions;  // One for each lane.
  U32Ptr answers;         // kKnownAnswersPerLane for each lane.
  U32Ptr total;
  BytePtr low_bytes;
};

const u32 kKnownAnswersPerLane = 4u;
const f32 kKnownAnswerOffset = 33554432.0f;

DIALECT_END

#endif
