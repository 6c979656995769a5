// Says which paths of an index the automata can judge. Paths come in whole workgroups.
#include "apps/find/index/search/kernels/index_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, StartPathVerdictsArgs args) {
  const u32 traits = load(args.traits, global_lane(launch));
  const u32 verdict = (traits & args.traits_for_host) != 0u ? kLeftToHost : 0u;
  store(args.verdicts, global_lane(launch), traits == 0u ? kRejected : verdict);
}

DIALECT_END
