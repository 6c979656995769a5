#include "apps/rollout/play.h"

#include <algorithm>

#include "generated/rollout_kernels.h"
#include "runtime/access.h"
#include "runtime/cpu/parallel.h"
#include "runtime/cpu/simd_dispatch.h"
#include "runtime/errors.h"

namespace lockstep::rollout {
namespace {

using kernels::PlayArgs;
using runtime::Recorder;
using runtime::Region;

// For steps that take a few nanoseconds a game.
constexpr u32 kLightGamesPerTask = 64;

PlayArgs args_for(const Recorder& recorder, const Playing& futures, u32 job) {
  PlayArgs args{};
  // Each job replaces the placeholders that it uses.
  args.plans = args.choices = args.winners = args.scores = recorder.placeholder();
  args.seeds = recorder.placeholder();
  args.states = futures.states;
  args.constants = futures.constants;
  args.games = futures.size;
  args.words = futures.game->words();
  args.players = futures.game->shape.players;
  args.items = 1;
  args.job = job;
  return args;
}

// Games differ in length, so they are handed out in tasks no larger than asked for.
template <class Work>
void record_on_cpu(Recorder& recorder, u32 games, u32 games_per_task, Work work) {
  recorder.cpu_step([=] {
    runtime::parallel_for_each(kernels::divide_up(games, games_per_task), [&](std::size_t task) {
      const u32 first = u32(task) * games_per_task;
      const u32 end = first + std::min(games_per_task, games - first);
      for (u32 game = first; game < end; ++game) work(game);
    });
  });
}

void launch_stage(Recorder& recorder, const GameData& game, u32 stage, PlayArgs args) {
  const GameCode::Kernel& kernel = *game.code.kernels[stage];
  if (kernel.cuda_image == nullptr && recorder.context().info().name.starts_with("cuda")) {
    throw_error(ErrorKind::Device, "this game was built without nvcc, so it cannot run on CUDA");
  }
  args.items = stage == 0 ? 1 : game.shape.pass_items[stage - 1];
  const std::size_t lanes = runtime::round_up(args.games, kernels::kGpuTileGames) * args.items;
  recorder.launch(kernel, runtime::Grid::covering(lanes, kernels::kGroupSize), args);
}

void record_steering(Recorder& recorder, const GameData& game, const PlayArgs& args) {
  if (!recorder.on_cpu()) return launch_stage(recorder, game, 0, args);
  record_on_cpu(recorder, args.games, kLightGamesPerTask,
                [steer = game.code.steer_on_cpu, args](u32 future) { steer(args, future); });
}

GameCode::PlayOnCpu* best_on_this_cpu(const GameCode& code) {
  const runtime::SimdLevel level = runtime::simd_level();
  if (level == runtime::SimdLevel::Avx512) return code.play_avx512;
  return level == runtime::SimdLevel::Avx2 ? code.play_avx2 : code.play_baseline;
}

}  // namespace

void record_clone(Recorder& recorder, const Playing& from, const Playing& to,
                  std::span<const u32> sources, std::span<const u64> seeds) {
  recorder.stage("clone");
  const std::size_t words = to.game->words();
  if (recorder.on_cpu()) {
    record_on_cpu(recorder, to.size, kLightGamesPerTask,
                  [=, source = from.states.host<u32>(), copy = to.states.host<u32>()](u32 game) {
                    std::copy_n(source + sources[game] * words, words, copy + game * words);
                  });
  } else {
    recorder.launch(kernels::clone_states, runtime::Grid::covering(to.size, kernels::kGpuTileGames),
                    {.from = from.states,
                     .to = to.states,
                     .sources = recorder.upload(std::as_bytes(sources)),
                     .games = to.size,
                     .words = to.game->words()});
  }
  if (seeds.empty()) return;
  PlayArgs args = args_for(recorder, to, kernels::kReseedJob);
  args.seeds = recorder.upload(std::as_bytes(seeds));
  record_steering(recorder, *to.game, args);
}

void record_turns(Recorder& recorder, const Playing& futures, TurnStages stages, Plans plans) {
  const GameData& game = *futures.game;
  stages.turns = std::min(stages.turns, game.shape.max_turns);
  if (stages.turns == 0) return;
  recorder.stage("play");
  PlayArgs args = args_for(recorder, futures, kernels::kDecideJob);
  args.choices = recorder.zeroed_scratch(sizeof(u32) * futures.size * (1 + args.players));
  args.plan_depth = plans.depth;
  if (plans.depth != 0) args.plans = recorder.upload(std::as_bytes(plans.actions));
  const Region offered =
      plans.offered.empty() ? Region{} : recorder.zeroed_scratch(plans.offered.size_bytes());
  args.offered = offered;

  if (recorder.on_cpu()) {
    record_on_cpu(recorder, futures.size, 1, [=, play = best_on_this_cpu(game.code)](u32 future) {
      play(args, future, stages);
    });
  } else {
    const u32 end_stage = std::min(stages.end, 1 + game.code.pass_count);
    for (u32 turn = 0; turn < stages.turns; ++turn) {
      for (u32 stage = stages.first; stage < end_stage; ++stage) {
        launch_stage(recorder, game, stage, args);
      }
    }
  }
  if (!plans.offered.empty()) recorder.download(offered, std::as_writable_bytes(plans.offered));
}

void record_report(Recorder& recorder, const Playing& futures, ReportTarget target) {
  recorder.stage("report");
  PlayArgs args = args_for(recorder, futures, kernels::kReportJob);
  args.winners = target.winners;
  args.scores = target.scores;
  args.details = target.details;
  record_steering(recorder, *futures.game, args);
}

Outcomes play(const Futures& futures, TurnStages stages, Plans plans) {
  Batch batch(Access::device(futures));
  Recorder& recorder = runtime::Access::recorder(batch);
  const Playing playing = Access::use(recorder, futures);
  const std::size_t games = playing.size;
  const std::size_t seats = games * playing.game->shape.players;
  const ReportTarget target{recorder.scratch(sizeof(u32) * games),
                            recorder.scratch(sizeof(u32) * seats),
                            recorder.scratch(sizeof(u32) * (2 * games + seats))};
  record_turns(recorder, playing, stages, plans);
  record_report(recorder, playing, target);

  const auto download = [&](Region from, std::size_t first, std::vector<u32>& to,
                            std::size_t size) {
    to.resize(size);
    recorder.download(from.slice(first * sizeof(u32), size * sizeof(u32)),
                      std::as_writable_bytes(std::span(to)));
  };
  Outcomes outcomes;
  download(target.winners, 0, outcomes.winners, games);
  download(target.scores, 0, outcomes.scores, seats);
  download(target.details, 0, outcomes.endings, games);
  download(target.details, games, outcomes.turns, games);
  download(target.details, 2 * games, outcomes.legal_actions, seats);
  batch.run();
  return outcomes;
}

}  // namespace lockstep::rollout
