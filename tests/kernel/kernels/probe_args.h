#ifndef LOCKSTEP_TESTS_KERNEL_KERNELS_PROBE_ARGS_H
#define LOCKSTEP_TESTS_KERNEL_KERNELS_PROBE_ARGS_H

#include "kernel/dialect.h"

DIALECT_BEGIN

// Every test kernel takes these, and says what `parameter` means to it.
struct ProbeArgs {
  ConstU32Ptr from;
  U32Ptr to;
  u32 parameter;
};

DIALECT_END

#endif
