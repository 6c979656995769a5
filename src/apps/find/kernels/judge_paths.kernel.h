// Runs one automaton over each path that is still undecided, and updates the path's verdict.
#include "apps/find/kernels/automaton.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, JudgePathsArgs args) {
  share_masks(args.automaton);
  const u32 path = global_lane(launch);
  if (path >= count_of(args.paths)) return;
  u32 verdict = load(args.verdicts, path);
  if ((verdict & (kRejected | kLeftToHost)) != 0u) return;
  const u32 size = load(args.sizes, path);
  if (size > kLongestJudgedPath) {
    store(args.verdicts, path, kLeftToHost);
    return;
  }

  u64 state = kStartState;
  if (is_present(args.folder_states)) {
    state = load_or(args.folder_states, load_or(args.folder_numbers, path, 0u), kStartState);
  }
  const u64 address = args.text.address + u64(load(args.starts, path));
  state = advance(args.automaton, state, address, size);
  if ((state & args.automaton.accepting) != 0ul) verdict |= args.hit_bit;
  store(args.verdicts, path, end_condition_of(verdict, args.ending));
}

DIALECT_END
