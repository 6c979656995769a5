// Copies game states. A workgroup makes one tile's worth of copies, with adjacent lanes on the same
// word of adjacent games, so that stores coalesce.
#include "apps/rollout/kernels/play_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, CloneStatesArgs args) {
  const u32 copy = launch.group * kGpuTileGames + group_lane() % kGpuTileGames;
  if (copy >= args.copies) return;
  const u64 from = first_word_of(load_or(args.sources, copy, copy), args.words, kGpuTileGames);
  const u64 to = first_word_of(load_or(args.targets, copy, copy), args.words, kGpuTileGames);
  for (u32 word = group_lane() / kGpuTileGames; word < args.words;
       word += kGroupSize / kGpuTileGames) {
    store(U32Ptr(args.to.address + 4ul * to), word * kGpuTileGames,
          load(ConstU32Ptr(args.from.address + 4ul * from), word * kGpuTileGames));
  }
}

DIALECT_END
