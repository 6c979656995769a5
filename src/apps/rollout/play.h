// Plays futures on either kind of device.
#pragma once

#include <span>

#include "apps/rollout/kernels/game_code.h"
#include "lockstep/game.h"
#include "runtime/recorder.h"

namespace lockstep::rollout {

struct GameData {
  const GameCode& code;
  GameShape shape;
  std::vector<u32> constants;

  u32 words() const { return shape.state_words + shape.work_words; }
};

// Futures as one batch sees them.
struct Playing {
  std::shared_ptr<const GameData> game;
  runtime::Region states;
  runtime::Region constants;
  u32 size;
};

struct Access {
  static const GameData& data(const Game& game) { return *game.data_; }
  static const GameData& data(const Futures& futures) { return data(futures.game_); }
  static const Device& device(const Futures& futures);
  static Playing use(runtime::Recorder& recorder, const Futures& futures);
};

// Actions for the next `depth` decisions of each future. One that is not legal is left to the
// script.
struct Plans {
  std::span<const u32> actions = {};
  u32 depth = 0;
  std::span<u32> offered = {};  // Unless empty, gets the legal actions, laid out likewise.
};

struct ReportTarget {
  runtime::Region winners;
  runtime::Region scores;
  runtime::Region details;  // May be absent.
};

inline u32 tile_games(const runtime::Context& context) {
  return context.is_cpu() ? 1 : kernels::kGpuTileGames;
}

// Host memory must live until the batch has run.
void record_clone(runtime::Recorder& recorder, const Playing& from, const Playing& to,
                  std::span<const u32> sources, std::span<const u64> seeds);
void record_turns(runtime::Recorder& recorder, const Playing& futures, TurnStages stages,
                  Plans plans = {});
void record_report(runtime::Recorder& recorder, const Playing& futures, ReportTarget target);

// Plays and reports in one submit. With no turns, the futures are only read.
Outcomes play(const Futures& futures, TurnStages stages, Plans plans = {});

}  // namespace lockstep::rollout
