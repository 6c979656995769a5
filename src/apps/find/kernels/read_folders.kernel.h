// Runs the automaton over each folder's path once, so that the paths in it can resume from that
// state.
#include "apps/find/kernels/automaton.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ReadFoldersArgs args) {
  share_masks(args.automaton);
  const u32 folder = global_lane(launch);
  if (folder >= args.count) return;
  const u64 address = args.text.address + u64(load(args.starts, folder));
  const u32 size = min(load(args.sizes, folder), kLongestJudgedPath);
  store(args.states, folder, advance(args.automaton, kStartState, address, size));
}

DIALECT_END
