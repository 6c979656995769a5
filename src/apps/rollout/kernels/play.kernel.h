// Runs pass GAME_PASS of a turn with one lane per game and item, or, if that is undefined, the
// players' decision with one lane per game. Include it after the game.
#include "apps/rollout/kernels/steering.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, PlayArgs args) {
  const u32 row = global_lane(launch) / kGpuTileGames;
  const u32 game = row / args.items * kGpuTileGames + global_lane(launch) % kGpuTileGames;
  if (game >= args.futures.games) return;
  const Match match = engine_match_of(args.futures, game);
#ifdef GAME_PASS
  const u32 item = row % args.items;
  if (!is_over(match) && item < items_in_pass(match, u32(GAME_PASS))) {
    play_pass(match, u32(GAME_PASS), item);
  }
#else
  engine_begin(args, match);
  if (!is_over(match)) engine_decide(args, match, game);
#endif
}

DIALECT_END
