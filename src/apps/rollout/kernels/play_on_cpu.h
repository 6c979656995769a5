// Compiles a game's rules for the CPU: one thread plays one game, whose state stays in its cache.
// The compiler vectorizes the game's loops for each instruction set. Include it after the game.
#pragma once

#include <utility>

#include "apps/rollout/kernels/game_code.h"
#include "apps/rollout/kernels/steering.h"

#ifdef __x86_64__
#define LOCKSTEP_FOR_CPU(features) [[gnu::flatten, gnu::target(features)]]
#else
#define LOCKSTEP_FOR_CPU(features) [[gnu::flatten]]
#endif

namespace lockstep::kernels {

// `Same` makes the calls below dependent names, so that a game with no passes need not define them.
template <u32 kPass, class Same = Match>
FUNCTION void play_whole_pass(Same match, TurnStages stages) {
  if (kPass + 1 < stages.first || kPass + 1 >= stages.end || is_over(match)) return;
  const u32 items = items_in_pass(match, kPass);
  for (u32 item = 0; item < items; ++item) play_pass(match, kPass, item);
}

template <u32... kPasses>
FUNCTION void play_turns(PlayArgs args, u32 game, TurnStages stages) {
  const Match match = match_of(args, game);
  for (u32 turn = 0; turn < stages.turns && !is_over(match); ++turn) {
    if (stages.first == 0) decide(args, game);
    (play_whole_pass<kPasses>(match, stages), ...);
  }
}

template <u32... kPasses>
[[gnu::flatten]] static void play_baseline(const PlayArgs& args, u32 game, TurnStages stages) {
  play_turns<kPasses...>(args, game, stages);
}

template <u32... kPasses>
LOCKSTEP_FOR_CPU("avx2,bmi,bmi2")
static void play_avx2(const PlayArgs& args, u32 game, TurnStages stages) {
  play_turns<kPasses...>(args, game, stages);
}

template <u32... kPasses>
LOCKSTEP_FOR_CPU("avx512f,avx512vl,avx512dq,avx512bw,bmi,bmi2")
static void play_avx512(const PlayArgs& args, u32 game, TurnStages stages) {
  play_turns<kPasses...>(args, game, stages);
}

template <u32... kPasses>
static constexpr GameCode make_game_code(const GameCode::Kernel* const* kernels,
                                         std::integer_sequence<u32, kPasses...> /*passes*/) {
  return {sizeof...(kPasses),
          kernels,
          [](const PlayArgs& args, u32 game) { steer(args, game); },
          play_baseline<kPasses...>,
          play_avx2<kPasses...>,
          play_avx512<kPasses...>};
}

}  // namespace lockstep::kernels
