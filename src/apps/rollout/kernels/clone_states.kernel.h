// Copies game states from `sources`. A workgroup fills one tile of games, with adjacent lanes on
// the same word of adjacent games, so that stores coalesce.
#include "apps/rollout/kernels/play_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, CloneStatesArgs args) {
  const u32 game = launch.group * kGpuTileGames + group_lane() % kGpuTileGames;
  if (game >= args.games) return;
  const u64 from = first_word_of(load(args.sources, game), args.words, kGpuTileGames);
  const u64 to = first_word_of(game, args.words, kGpuTileGames);
  for (u32 word = group_lane() / kGpuTileGames; word < args.words;
       word += kGroupSize / kGpuTileGames) {
    store(U32Ptr(args.to.address + 4ul * to), word * kGpuTileGames,
          load(ConstU32Ptr(args.from.address + 4ul * from), word * kGpuTileGames));
  }
}

DIALECT_END
