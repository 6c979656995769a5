// The kernels and CPU entry points that `lockstep_add_game` generates for a game.
#pragma once

#include "apps/rollout/kernels/play_args.h"
#include "runtime/kernel_code.h"

namespace lockstep {

// A number of turns, and the range of stages to run in each. Stage 0 is the players' decision, and
// stage i + 1 is pass i.
struct TurnStages {
  u32 turns = 0;
  u32 first = 0;
  u32 end = ~u32{0};
};

struct GameCode {
  using Kernel = runtime::Kernel<kernels::PlayArgs>;
  using PlayOnCpu = void(const kernels::PlayArgs& args, u32 game, TurnStages stages);

  u32 pass_count;
  const Kernel* const* kernels;  // For steering, and then for each pass.
  void (*steer_on_cpu)(const kernels::PlayArgs& args, u32 game);
  // One build per instruction set. Off x86-64, all three are the same.
  PlayOnCpu* play_baseline;
  PlayOnCpu* play_avx2;
  PlayOnCpu* play_avx512;
};

}  // namespace lockstep
