// One lane for each attack.
#include "apps/rollout/four_x/kernels/array_items.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, OverArrayArgs args) {
  if (global_lane(launch) < args.count) resolve_combat_item(args, global_lane(launch));
}

DIALECT_END
