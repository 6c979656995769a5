// Initializes the verdict of each path of an index. The arrays are padded to a multiple of the
// workgroup size, so there is no bounds check.
#include "apps/find/index/search/kernels/index_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, StartPathVerdictsArgs args) {
  const u32 traits = load(args.traits, global_lane(launch));
  const u32 verdict = (traits & args.traits_for_host) != 0u ? kLeftToHost : 0u;
  store(args.verdicts, global_lane(launch), traits == 0u ? kRejected : verdict);
}

DIALECT_END
