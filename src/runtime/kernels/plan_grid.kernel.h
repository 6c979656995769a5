// Checks a count in device memory against its bound, and sizes an indirect dispatch from it.
#include "kernel/kernel.h"
#include "runtime/kernels/runtime_args.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, PlanGridArgs args) {
  if (group_lane() != 0u) return;
  const u32 count = load_or(args.count.source, 0u, args.count.bound);
  if (count > args.count.bound) {
    fail(launch, kFailCountTooLarge);
  } else {
    set_grid(launch, args.record, max(divide_up(count, args.items_per_group), 1u));
  }
}

DIALECT_END
