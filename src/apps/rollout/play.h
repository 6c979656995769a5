// Plays futures on either kind of device.
#pragma once

#include <atomic>
#include <span>

#include "apps/rollout/kernels/game_code.h"
#include "lockstep/game.h"
#include "runtime/recorder.h"

namespace lockstep::rollout {

struct GameData {
  const GameCode& code;
  GameShape shape;
  std::vector<u32> constants;
  mutable std::atomic<bool> is_probed = false;

  u32 game_words() const { return shape.state_words + shape.work_words; }
  // Of one future in memory.
  u32 words() const { return game_words() + kernels::kEngineChoices + shape.players; }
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
  static const Buffer<u32>& words(const Futures& futures) { return futures.words_; }
  static Playing use(runtime::Recorder& recorder, const Futures& futures);
};

// Actions for the next `depth` decisions of each future, or up to a kEngineEndOfPlan. One that is
// not legal is left to the script.
struct Plans {
  std::span<const u32> actions = {};
  u32 depth = 0;
  u32 pause_for = 0;  // See `PlayArgs`.
  bool are_begun = false;
};

// Which futures to copy, and where to. Either may be empty, to stand for 0, 1, 2 and so on.
struct Copies {
  u32 count;
  std::span<const u32> sources = {};
  std::span<const u32> targets = {};
};

// The details and the masks may be absent.
struct ReportTarget {
  runtime::Region winners;
  runtime::Region scores;
  runtime::Region details = {};
  runtime::Region masks = {};
};

inline u32 tile_games(const runtime::Context& context) {
  return context.is_cpu() ? 1 : kernels::kGpuTileGames;
}

// Game `number` of a seed is reseeded with this.
u64 seed_of_game(u64 seed, u64 number);

kernels::FuturesArgs futures_args(const GameData& game, u64 states, u64 constants, u32 games);
// The observations' fields, for one player or `kAnyPlayer`.
void describe_observers(kernels::QueryArgs& args, const GameShape& shape, u32 player);

// Host memory must live until the batch has run.
void record_copies(runtime::Recorder& recorder, const Playing& from, const Playing& to,
                   Copies copies);
void record_reseeding(runtime::Recorder& recorder, const Playing& futures,
                      std::span<const u64> seeds);
void record_turns(runtime::Recorder& recorder, const Playing& futures, TurnStages stages,
                  Plans plans = {});
void record_report(runtime::Recorder& recorder, const Playing& futures, ReportTarget target);
void record_observations(runtime::Recorder& recorder, const Playing& futures, u32 player,
                         runtime::Region to, bool as_bytes);

// Plays and reports in one submit. With no turns, the futures are only read.
Outcomes play(const Futures& futures, TurnStages stages, Plans plans = {});
// Plays until every future has paused or ended.
Outcomes play_to_pause(const Futures& futures, Plans plans);

}  // namespace lockstep::rollout
