// Compiles a game's rules for the CPU: one thread plays one game, whose state stays in its cache.
// The compiler vectorizes the game's loops for each instruction set. Include it after the game.
#pragma once

#include <utility>

#include "apps/rollout/kernels/game_code.h"
#include "apps/rollout/kernels/queries.h"

#ifdef __x86_64__
#define LOCKSTEP_FOR_CPU(features) [[gnu::flatten, gnu::target(features)]]
#else
#define LOCKSTEP_FOR_CPU(features) [[gnu::flatten]]
#endif

namespace lockstep::kernels {

// `Same` makes the calls below dependent names, so that a game with no passes need not define them.
template <u32 kVectorBytes, u32 kPass, class Same = Match>
FUNCTION void play_whole_pass(Same match, TurnStages stages) {
  if (kPass + 1 < stages.first || kPass + 1 >= stages.end || is_over(match)) return;
#ifdef GAME_HAS_CPU_PASSES
  if (play_pass_on_cpu<kVectorBytes>(match, kPass)) return;
#endif
  const u32 items = items_in_pass(match, kPass);
  for (u32 item = 0; item < items; ++item) play_pass(match, kPass, item);
}

template <u32 kVectorBytes, u32... kPasses>
FUNCTION void play_turns(PlayArgs args, u32 first, u32 end, TurnStages stages) {
  for (u32 game = first; game < end; ++game) {
    const Match match = engine_match_of(args.futures, game);
    engine_begin(args, match);
    for (u32 turn = 0; turn < stages.turns && !is_over(match); ++turn) {
      if (stages.first == 0) engine_decide(args, match, game);
      (play_whole_pass<kVectorBytes, kPasses>(match, stages), ...);
    }
  }
}

template <u32... kPasses>
static void play_checked(const PlayArgs& args, u32 first, u32 end, TurnStages stages) {
  play_turns<16, kPasses...>(args, first, end, stages);
}

template <u32... kPasses>
[[gnu::flatten]] static void play_baseline(const PlayArgs& args, u32 first, u32 end,
                                           TurnStages stages) {
  play_turns<16, kPasses...>(args, first, end, stages);
}

template <u32... kPasses>
LOCKSTEP_FOR_CPU("avx2,bmi,bmi2,popcnt")
static void play_avx2(const PlayArgs& args, u32 first, u32 end, TurnStages stages) {
  play_turns<32, kPasses...>(args, first, end, stages);
}

template <u32... kPasses>
LOCKSTEP_FOR_CPU("avx512f,avx512vl,avx512dq,avx512bw,bmi,bmi2,popcnt")
static void play_avx512(const PlayArgs& args, u32 first, u32 end, TurnStages stages) {
  play_turns<32, kPasses...>(args, first, end, stages);
}

template <u32 kJob>
[[gnu::flatten]] static void query_range(QueryArgs args, u32 first, u32 end) {
  for (u32 game = first; game < end; ++game) {
    for (u32 item = 0; item < args.items; ++item) engine_query(args, kJob, game, item);
  }
}

static void query_on_cpu(const QueryArgs& args, u32 first, u32 end) {
  constexpr void (*kJobs[])(QueryArgs, u32, u32) = {
      query_range<kReseedJob>, query_range<kReportJob>, query_range<kActionMasksJob>,
      query_range<kObservationsJob>};
  kJobs[args.job](args, first, end);
}

template <u32... kPasses>
static constexpr CpuGameCode make_cpu_code(std::integer_sequence<u32, kPasses...> /*passes*/) {
#ifdef GAME_CHECKED
  return {query_on_cpu, play_checked<kPasses...>, play_checked<kPasses...>,
          play_checked<kPasses...>};
#else
  return {query_on_cpu, play_baseline<kPasses...>, play_avx2<kPasses...>, play_avx512<kPasses...>};
#endif
}

static constexpr CpuGameCode kCpuGameCode =
    make_cpu_code(std::make_integer_sequence<u32, GAME_PASSES>());

[[maybe_unused]] static constexpr GameCode make_game_code(
    const CpuGameCode* probe, const runtime::Kernel<QueryArgs>* query,
    const GameCode::PlayKernel* fused, const GameCode::PlayKernel* const* stages) {
  GameCode code{GAME_PASSES, false, false, false, kCpuGameCode, probe, query, fused, stages};
#ifdef GAME_HAS_MANY_ACTIONS
  code.has_many_actions = true;
#endif
#ifdef GAME_HAS_OBSERVATION
  code.has_observation = true;
#endif
#ifdef GAME_CHECKED
  code.is_checked = true;
#endif
  return code;
}

}  // namespace lockstep::kernels
