// Records a game's kernels.
#pragma once

#include "apps/rollout/play.h"

namespace lockstep::rollout {

void launch_query(runtime::Recorder& recorder, const GameData& game,
                  const kernels::QueryArgs& args);
// By the variant that the device chooses, if the game can have both.
void launch_turns(runtime::Recorder& recorder, const GameData& game, kernels::PlayArgs args,
                  TurnStages stages);

}  // namespace lockstep::rollout
