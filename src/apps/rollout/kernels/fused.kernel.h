// Plays many turns in one dispatch. A workgroup keeps a few games in shared memory. Lane g owns
// game g: it makes the decisions and plays the passes with one item, with no barrier between them.
// The live items of any other pass are packed into the lowest lanes. Include it after the game.
#include "apps/rollout/kernels/steering.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

// Adjacent lanes take the same word of adjacent games, as those lie in global memory.
FUNCTION void fused_copy_states(FuturesArgs futures, u32 first_game, u32 games, bool stores) {
  const u32 game = group_lane() % games;
  const u32 lanes_per_game = kGroupSize / games;
  if (group_lane() / games >= lanes_per_game) return;
  const U32Ptr in_global =
      U32Ptr(futures.states.address +
             first_word_of(first_game + game, futures.words, kGpuTileGames) * 4ul);
  const Words in_shared = engine_state_of(futures, game);
  for (u32 word = group_lane() / games; word < futures.words; word += lanes_per_game) {
    if (stores) {
      store(in_global, word * kGpuTileGames, get(in_shared, word));
    } else {
      set(in_shared, word, load(in_global, word * kGpuTileGames));
    }
  }
}

#if GAME_PASSES > 0
SHARED_ARRAY(u32, sh_fused_items, kFusedMostGamesWithItems);
// A running sum over all passes of `live games << kFusedLiveShift | items`. Lanes take differences,
// since resetting it would cost another barrier.
SHARED_ARRAY(u32, sh_fused_total, 1);
const u32 kFusedLiveShift = 24u;

// Every lane must call it. Returns false once it finds that all the workgroup's games are over.
FUNCTION bool fused_play_passes(PlayArgs args, u32 games, INOUT(u32) total_so_far) {
  const u32 lane = group_lane();
  const Match own = engine_match_of(args.futures, min(lane, games - 1u));
  bool any_live = true;
  // A loop at run time: with each pass inlined by its number, nvcc does not finish.
  for (u32 pass = 0u; pass < u32(GAME_PASSES) && any_live; ++pass) {
    const bool is_single = pass < 32u && ((args.single_item_passes >> pass) & 1u) != 0u;
    const bool is_live = lane < games && !is_over(own);
    const u32 own_items = is_live ? items_in_pass(own, pass) : 0u;
    u32 slots = own_items != 0u ? lane + 1u : 0u;
    if (!is_single) {
      if (lane < games) sh_fused_items[lane] = own_items;
      if (is_live) shared_atomic_add(sh_fused_total[0], (1u << kFusedLiveShift) + own_items);
      group_barrier();
      const u32 total = sh_fused_total[0];
      any_live = total != total_so_far;
      slots = (total - total_so_far) & ((1u << kFusedLiveShift) - 1u);
      total_so_far = total;
    }
    for (u32 slot = lane; slot < slots; slot += kGroupSize) {
      u32 game = is_single ? lane : 0u;
      u32 item = is_single ? 0u : slot;
      for (bool is_found = is_single; !is_found;) {
        const u32 items = sh_fused_items[game];
        is_found = item < items;
        item -= is_found ? 0u : items;
        game += is_found ? 0u : 1u;
      }
      play_pass(engine_match_of(args.futures, game), pass, item);
    }
    if (!is_single) group_barrier();
  }
  return any_live;
}
#endif

FUNCTION void kernel_main(Launch launch, PlayArgs args) {
  const u32 lane = group_lane();
  const u32 first_game = args.first_game + launch.group * args.games_per_group;
  const u32 games = min(args.games_per_group, args.futures.games - first_game);
  fused_copy_states(args.futures, first_game, games, false);
  for (u32 index = lane; index < min(args.constant_count, kFusedConstants); index += kGroupSize) {
    sh_fused_constants[index] = load(args.futures.constants, index);
  }
#if GAME_PASSES > 0
  u32 total_so_far = 0u;
  if (lane == 0u) sh_fused_total[0] = 0u;
#endif
  group_barrier();

  const Match own = engine_match_of(args.futures, min(lane, games - 1u));
  if (lane < games) engine_begin(args, own);
  bool goes_on = true;
  for (u32 turn = 0u; turn < args.turns && goes_on; ++turn) {
    goes_on = lane < games && !is_over(own);
    if (goes_on) engine_decide(args, own, first_game + lane);
#if GAME_PASSES > 0
    goes_on = fused_play_passes(args, games, total_so_far);
#endif
  }

  group_barrier();
  fused_copy_states(args.futures, first_game, games, true);
}

DIALECT_END
