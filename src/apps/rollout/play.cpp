#include "apps/rollout/play.h"

#include <algorithm>

#include "apps/rollout/checks.h"
#include "apps/rollout/gpu/launches.h"
#include "apps/rollout/kernels/splitmix.h"
#include "generated/rollout_kernels.h"
#include "runtime/access.h"
#include "runtime/cpu/parallel.h"
#include "runtime/cpu/simd_dispatch.h"
#include "runtime/errors.h"

namespace lockstep::rollout {
namespace {

using kernels::PlayArgs;
using kernels::QueryArgs;
using runtime::Recorder;
using runtime::Region;

// A task of the CPU goes over about this many words, which takes some microseconds.
constexpr std::size_t kWordsPerTask = std::size_t{1} << 14;
// A GPU plays so many turns before the host first looks whether all games have paused.
constexpr u32 kFirstTurnsToPause = 16;

kernels::FuturesArgs args_of(const Playing& futures) {
  return futures_args(*futures.game, futures.states.address(), futures.constants.address(),
                      futures.size);
}

QueryArgs query_args(const Recorder& recorder, const Playing& futures, u32 job) {
  QueryArgs args{};
  // Each job replaces the placeholders that it uses.
  args.winners = args.scores = recorder.placeholder();
  args.seeds = recorder.placeholder();
  args.observations = recorder.placeholder();
  args.futures = args_of(futures);
  args.job = job;
  args.items = args.observers = 1;
  args.actions = futures.game->shape.actions;
  return args;
}

// Calls `work(first, end)`. Games differ in length, so they are handed out in small tasks.
template <class Work>
void record_on_cpu(Recorder& recorder, u32 games, std::size_t words_per_game, Work work) {
  const auto games_per_task = u32(std::max<std::size_t>(kWordsPerTask / words_per_game, 1));
  recorder.cpu_step([=] {
    runtime::parallel_for_each(kernels::divide_up(games, games_per_task), [&](std::size_t task) {
      const u32 first = u32(task) * games_per_task;
      work(first, first + std::min(games_per_task, games - first));
    });
  });
}

void record_query(Recorder& recorder, const GameData& game, const QueryArgs& args) {
  if (!recorder.on_cpu()) return launch_query(recorder, game, args);
  record_on_cpu(
      recorder, args.futures.games, std::size_t{16} * args.items,
      [query = game.code.cpu.query, args](u32 first, u32 end) { query(args, first, end); });
}

CpuGameCode::Play* best_on_this_cpu(const CpuGameCode& code) {
  const runtime::SimdLevel level = runtime::simd_level();
  if (level == runtime::SimdLevel::Avx512) return code.play_avx512;
  return level == runtime::SimdLevel::Avx2 ? code.play_avx2 : code.play_baseline;
}

// `paused` may be null.
Outcomes play_and_report(const Futures& futures, TurnStages stages, Plans plans,
                         std::vector<u32>* paused) {
  Batch batch(Access::device(futures));
  Recorder& recorder = runtime::Access::recorder(batch);
  const Playing playing = Access::use(recorder, futures);
  const std::size_t games = playing.size;
  const std::size_t seats = games * playing.game->shape.players;
  const std::size_t mask_words = seats * playing.game->shape.mask_words();
  const ReportTarget target{
      recorder.scratch(sizeof(u32) * games), recorder.scratch(sizeof(u32) * seats),
      recorder.scratch(sizeof(u32) * 3 * games), recorder.scratch(sizeof(u32) * mask_words)};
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
  download(target.masks, 0, outcomes.legal_actions, mask_words);
  if (paused != nullptr) download(target.details, 2 * games, *paused, games);
  batch.run();
  report_faults(futures);
  return outcomes;
}

}  // namespace

u64 seed_of_game(u64 seed, u64 number) {
  return kernels::draw_at(kernels::draw_at(seed, 0), number);
}

kernels::FuturesArgs futures_args(const GameData& game, u64 states, u64 constants, u32 games) {
  return {.states = kernels::U32Ptr(states),
          .constants = kernels::ConstU32Ptr(constants),
          .games = games,
          .game_words = game.game_words(),
          .words = game.words(),
          .players = game.shape.players};
}

void describe_observers(QueryArgs& args, const GameShape& shape, u32 player) {
  args.first_observer = player == kAnyPlayer ? 0 : player;
  args.observers = player == kAnyPlayer ? shape.players : 1;
  args.items = args.observers * shape.observation_items;
  args.observation_size = shape.observation_size;
}

void record_copies(Recorder& recorder, const Playing& from, const Playing& to, Copies copies) {
  recorder.stage("clone");
  const std::size_t words = to.game->words();
  if (recorder.on_cpu()) {
    const auto index = [](std::span<const u32> list, u32 i) { return list.empty() ? i : list[i]; };
    record_on_cpu(
        recorder, copies.count, words,
        [=, source = from.states.host<u32>(), target = to.states.host<u32>()](u32 first, u32 end) {
          for (u32 i = first; i < end; ++i) {
            std::copy_n(source + index(copies.sources, i) * words, words,
                        target + index(copies.targets, i) * words);
          }
        });
    return;
  }
  const auto upload = [&](std::span<const u32> list) {
    return list.empty() ? Region{} : recorder.upload(std::as_bytes(list));
  };
  recorder.launch(kernels::clone_states,
                  runtime::Grid::covering(copies.count, kernels::kGpuTileGames),
                  {.from = from.states,
                   .to = to.states,
                   .sources = upload(copies.sources),
                   .targets = upload(copies.targets),
                   .copies = copies.count,
                   .words = to.game->words()});
}

void record_reseeding(Recorder& recorder, const Playing& futures, std::span<const u64> seeds) {
  QueryArgs args = query_args(recorder, futures, kernels::kReseedJob);
  args.seeds = recorder.upload(std::as_bytes(seeds));
  record_query(recorder, *futures.game, args);
}

void record_turns(Recorder& recorder, const Playing& futures, TurnStages stages, Plans plans) {
  const GameData& game = *futures.game;
  stages.turns = std::min(stages.turns, game.shape.max_turns);
  if (stages.turns == 0) return;
  recorder.stage("play");
  PlayArgs args{};
  args.futures = args_of(futures);
  args.plans =
      plans.depth == 0 ? recorder.placeholder() : recorder.upload(std::as_bytes(plans.actions));
  args.plan_depth = plans.depth;
  args.starts_plan = plans.are_begun ? 0 : 1;
  args.pause_for = plans.pause_for & (~u32{0} >> (32 - game.shape.players));
  // A mask of up to 32 bits speaks for itself, whatever the shape says.
  args.actions = game.code.has_many_actions ? game.shape.actions : 32;
  if (!recorder.on_cpu()) return launch_turns(recorder, game, args, stages);

  record_on_cpu(recorder, futures.size, std::size_t{game.words()} * stages.turns,
                [=, play = best_on_this_cpu(game.code.cpu)](u32 first, u32 end) {
                  play(args, first, end, stages);
                });
}

void record_report(Recorder& recorder, const Playing& futures, ReportTarget target) {
  recorder.stage("report");
  const GameData& game = *futures.game;
  QueryArgs args = query_args(recorder, futures, kernels::kReportJob);
  args.winners = target.winners;
  args.scores = target.scores;
  args.details = target.details;
  args.masks = target.masks;
  record_query(recorder, game, args);
  if (!game.code.has_many_actions || target.masks.memory == nullptr) return;
  args.job = kernels::kActionMasksJob;
  args.items = game.shape.players * game.shape.mask_words();
  record_query(recorder, game, args);
}

void record_observations(Recorder& recorder, const Playing& futures, u32 player, Region to,
                         bool as_bytes) {
  recorder.stage("observe");
  QueryArgs args = query_args(recorder, futures, kernels::kObservationsJob);
  describe_observers(args, futures.game->shape, player);
  args.observations = to;
  args.observes_bytes = as_bytes ? 1 : 0;
  if (!recorder.on_cpu()) {
    // A clear takes whole words, and the caller's own memory may end within one.
    const bool is_direct = to.size % sizeof(u32) == 0;
    const Region filled =
        is_direct ? to : recorder.scratch(runtime::round_up(to.size, sizeof(u32)));
    recorder.clear(filled);
    args.observations = filled;
    launch_query(recorder, *futures.game, args);
    if (!is_direct) recorder.copy(filled.slice(0, to.size), to);
    return;
  }
  const std::size_t bytes =
      std::size_t{args.observers} * args.observation_size * (as_bytes ? 1 : 4);
  record_on_cpu(recorder, futures.size, bytes / sizeof(u32) + 1,
                [=, query = futures.game->code.cpu.query](u32 first, u32 end) {
                  std::fill(to.host<u8>() + first * bytes, to.host<u8>() + end * bytes, 0);
                  query(args, first, end);
                });
}

Outcomes play(const Futures& futures, TurnStages stages, Plans plans) {
  return play_and_report(futures, stages, plans, nullptr);
}

Outcomes play_to_pause(const Futures& futures, Plans plans) {
  const u32 most_turns = futures.game().shape().max_turns;
  if (runtime::Access::chooser(Access::device(futures)).resident()->is_cpu()) {
    return play(futures, {most_turns}, plans);
  }
  // The host cannot know how many turns it will take, and a GPU pays for those that it does not.
  for (u32 played = 0;; plans.are_begun = true) {
    const u32 turns = std::min(std::max(played, kFirstTurnsToPause), most_turns - played);
    played += turns;
    std::vector<u32> paused;
    Outcomes outcomes = play_and_report(futures, {turns}, plans, &paused);
    const bool all_stand =
        std::ranges::equal(paused, outcomes.endings,
                           [](u32 is_paused, u32 ending) { return (is_paused | ending) != 0; });
    if (all_stand || played == most_turns) return outcomes;
  }
}

}  // namespace lockstep::rollout
