// The kernels and CPU entry points that `lockstep_add_game` and `Game.compile` generate for a game.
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

// Each function works on the games from `first` up to `end`.
struct CpuGameCode {
  using Play = void(const kernels::PlayArgs& args, u32 first, u32 end, TurnStages stages);

  void (*query)(const kernels::QueryArgs& args, u32 first, u32 end);
  // One build per instruction set. Off x86-64, and in checked mode, all three are the same.
  Play* play_baseline;
  Play* play_avx2;
  Play* play_avx512;
};

struct GameCode {
  using PlayKernel = runtime::Kernel<kernels::PlayArgs>;

  u32 pass_count;
  bool has_many_actions;
  bool has_observation;
  bool is_checked;
  CpuGameCode cpu;
  const CpuGameCode* probe;  // In checked mode, to try a shape with. May be null.
  const runtime::Kernel<kernels::QueryArgs>* query;
  const PlayKernel* fused;           // Null in checked mode.
  const PlayKernel* const* kernels;  // For each stage.
};

}  // namespace lockstep
