// Runs a job of queries.h with one lane per game and item. Include it after the game.
#include "apps/rollout/kernels/queries.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, QueryArgs args) {
  const u32 row = global_lane(launch) / kGpuTileGames;
  const u32 game = row / args.items * kGpuTileGames + global_lane(launch) % kGpuTileGames;
  if (game < args.futures.games) engine_query(args, args.job, game, row % args.items);
}

DIALECT_END
