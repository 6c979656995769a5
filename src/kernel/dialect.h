// The base of every header shared by host and device. docs/kernels.md describes the dialect.
#ifndef LOCKSTEP_KERNEL_DIALECT_H
#define LOCKSTEP_KERNEL_DIALECT_H

#ifdef __cplusplus
#include "kernel/adapters/cpp.h"
#else
#include "kernel/adapters/glsl.h"
#endif

DIALECT_BEGIN

const u32 kGroupSize = 256u;
const u32 kMinWaveSize = 4u;
const u32 kMaxWavesPerGroup = kGroupSize / kMinWaveSize;

// An element count. The host knows an upper bound; an earlier step may have written the exact value
// to device memory.
struct DeviceCount {
  OptionalPtr source;  // Null when the count is the bound itself.
  u32 bound;
  u32 padding;
};

// Failure codes. A batch reports its first failure and skips all later steps.
const u32 kFailCountTooLarge = 1u;
const u32 kFailOutputTooSmall = 2u;
const u32 kFailLoopCutShort = 3u;
const u32 kFailBadSegments = 4u;
const u32 kFailTableFull = 5u;

FUNCTION bool is_present(OptionalPtr p) { return p.address != 0ul; }

// Never overflows, unlike (value + divisor - 1) / divisor.
FUNCTION u32 divide_up(u32 value, u32 divisor) {
  return value / divisor + (value % divisor != 0u ? 1u : 0u);
}

DIALECT_END

#endif
