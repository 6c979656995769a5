// Combat and fauna over arrays, outside any game.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_ARRAY_ARGS_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_ARRAY_ARGS_H

#include "kernel/dialect.h"

DIALECT_BEGIN

struct OverArrayArgs {
  ConstU32Ptr constants;
  ConstU32x4Ptr items;  // Three for a combat, and two for an encounter.
  U32Ptr results;       // Four words for a combat, and one for an encounter.
  u32 count;
};

DIALECT_END

#endif
