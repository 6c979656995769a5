#include "apps/rollout/gpu/launches.h"

#include <algorithm>
#include <bit>

#include "runtime/errors.h"

namespace lockstep::rollout {
namespace {

// Moving a state in and out is then a small part of a dispatch, which still lasts milliseconds.
constexpr u32 kFusedTurns = 32;
// A fused workgroup's turn counts as this many usual workgroups, and no dispatch holds more than a
// watchdog allows a submit.
constexpr u32 kWeightOfATurn = 2;
constexpr u32 kMostWeightInADispatch = u32{1} << 17;
// lavapipe 22.3 allows an invocation 65,535 loop rounds. A turn's rounds grow with the state and
// the actions.
constexpr u32 kMostFusedTurnsInSoftware = 4;
constexpr u32 kWordTurnsInSoftware = 8192;

template <class Args>
void launch_game_kernel(runtime::Recorder& recorder, const runtime::Kernel<Args>& kernel,
                        runtime::Grid grid, const Args& args) {
  const std::string& device = recorder.context().info().name;
  if (kernel.cuda_image == nullptr && device.starts_with("cuda")) {
    throw_error(ErrorKind::Device, "this game was built without nvcc, so it cannot run on CUDA");
  }
  if (kernel.spirv == nullptr && device.starts_with("vulkan")) {
    throw_error(ErrorKind::Device, "this game was built without glslc, so it cannot run on Vulkan");
  }
  recorder.launch(kernel, grid, args);
}

runtime::Grid lane_for_each_item(u32 games, u32 items) {
  return runtime::Grid::covering(runtime::round_up(games, kernels::kGpuTileGames) * items,
                                 kernels::kGroupSize);
}

void launch_passes(runtime::Recorder& recorder, const GameData& game, kernels::PlayArgs args,
                   TurnStages stages) {
  const u32 end_stage = std::min(stages.end, 1 + game.code.pass_count);
  for (u32 turn = 0; turn < stages.turns; ++turn) {
    for (u32 stage = stages.first; stage < end_stage; ++stage) {
      args.items = stage == 0 ? 1 : game.shape.pass_items[stage - 1];
      launch_game_kernel(recorder, *game.code.kernels[stage],
                         lane_for_each_item(args.futures.games, args.items), args);
      args.starts_plan = 0;
    }
  }
}

u32 single_item_passes(const GameShape& shape) {
  u32 passes = 0;
  for (u32 pass = 0; pass < std::min<std::size_t>(shape.pass_items.size(), 32); ++pass) {
    passes |= u32{shape.pass_items[pass] == 1} << pass;
  }
  return passes;
}

// Zero if a state does not fit in shared memory.
u32 fused_games_per_group(const GameData& game) {
  const bool has_items =
      static_cast<u32>(std::popcount(single_item_passes(game.shape))) != game.code.pass_count;
  return std::min(kernels::kFusedStateWords / kernels::fused_stride(game.words()),
                  has_items ? kernels::kFusedMostGamesWithItems : kernels::kGroupSize);
}

u32 fused_turns(const runtime::Context& context, const GameData& game) {
  if (!context.info().software) return kFusedTurns;
  return std::clamp(kWordTurnsInSoftware / (game.words() + game.shape.actions), 1u,
                    kMostFusedTurnsInSoftware);
}

void launch_fused(runtime::Recorder& recorder, const GameData& game, kernels::PlayArgs args,
                  u32 turns) {
  args.games_per_group = fused_games_per_group(game);
  args.single_item_passes = single_item_passes(game.shape);
  args.constant_count = static_cast<u32>(game.constants.size());
  const u32 groups = kernels::divide_up(args.futures.games, args.games_per_group);
  for (; turns != 0; turns -= args.turns, args.starts_plan = 0) {
    args.turns = std::min(turns, fused_turns(recorder.context(), game));
    const u32 weight = kWeightOfATurn * args.turns;
    const u32 most_groups = kMostWeightInADispatch / weight;
    for (u32 first = 0; first < groups; first += most_groups) {
      args.first_game = first * args.games_per_group;
      launch_game_kernel(recorder, *game.code.fused,
                         {.max_groups = std::min(most_groups, groups - first), .weight = weight},
                         args);
    }
  }
}

}  // namespace

void launch_query(runtime::Recorder& recorder, const GameData& game,
                  const kernels::QueryArgs& args) {
  launch_game_kernel(recorder, *game.code.query, lane_for_each_item(args.futures.games, args.items),
                     args);
}

void launch_turns(runtime::Recorder& recorder, const GameData& game, kernels::PlayArgs args,
                  TurnStages stages) {
  const bool can_fuse = game.code.fused != nullptr && fused_games_per_group(game) != 0 &&
                        stages.first == 0 && stages.end > game.code.pass_count;
  const std::size_t words = std::size_t{args.futures.games} * game.words();
  if (can_fuse &&
      recorder.variant(runtime::Operation::Rollout, words) == runtime::Variant::RolloutFused) {
    launch_fused(recorder, game, args, stages.turns);
  } else {
    launch_passes(recorder, game, args, stages);
  }
}

}  // namespace lockstep::rollout
