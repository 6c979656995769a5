// Many futures of any game, played in step on a device. docs/games.md shows how to bring a game.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "lockstep/batch.h"

namespace lockstep {

/// A game's rules, compiled for every device by CMake's `lockstep_add_game`.
struct GameCode;

namespace rollout {
struct GameData;
struct Access;
}  // namespace rollout

inline constexpr std::size_t kMaxFutures = std::size_t{1} << 20;
/// In place of an action: the game's own script chooses.
inline constexpr std::uint32_t kScripted = ~std::uint32_t{0};
/// In place of a winner: the game is drawn, or not over.
inline constexpr std::uint32_t kNobody = ~std::uint32_t{0};

/// In place of a player: all of them, or for `search` the first who has a choice.
inline constexpr std::uint32_t kAnyPlayer = ~std::uint32_t{0};
inline constexpr std::uint32_t kMaxActions = 65'536;

struct GameShape {
  std::uint32_t players = 0;      ///< 1 to 32.
  std::uint32_t actions = 0;      ///< 1 to 32, or to `kMaxActions` with GAME_HAS_MANY_ACTIONS.
  std::uint32_t max_turns = 0;    ///< Every game has ended by then; at most 10,000.
  std::uint32_t state_words = 0;  ///< With the three that every state starts with.
  std::uint32_t work_words = 0;   ///< Follow the state, start as zero, and are never saved.
  std::vector<std::uint32_t> pass_items = {};  ///< The most in each pass; 1 to 2,048.
  std::uint32_t observation_size = 0;          ///< The elements that one player sees.
  std::uint32_t observation_items = 1;         ///< The calls of `observe` that fill them.

  /// The words in one player's mask of legal actions.
  std::uint32_t mask_words() const { return (actions + 31) / 32; }
};

/// What all the futures of a game share. Copies are cheap.
class Game {
 public:
  Game(const GameCode& code, GameShape shape, std::vector<std::uint32_t> constants = {});

  // Moves copy, so that no game is ever empty.
  Game(const Game&) = default;
  Game& operator=(const Game&) = default;

  const GameShape& shape() const;

 private:
  friend struct rollout::Access;

  std::shared_ptr<const rollout::GameData> data_;
};

/// How each future stands. The last two have an entry for each player of each future.
struct Outcomes {
  std::vector<std::uint32_t> winners;
  std::vector<std::uint32_t> endings;  ///< The game's own code; zero while it goes on.
  std::vector<std::uint32_t> turns;    ///< Played so far.
  std::vector<std::uint32_t> scores;
  /// Bit masks of `mask_words()` words, the lowest first; zero if the player has no choice now.
  std::vector<std::uint32_t> legal_actions;
};

/// States of one game that stay on a device. One thread at a time may change them.
class Futures {
 public:
  /// `states` lie one after another. The game itself must have made them: they are not checked.
  /// The first that a game gets are played out in checked mode, to refuse a shape that is too
  /// small.
  Futures(const Device& device, const Game& game, std::span<const std::uint32_t> states);

  /// Copies of one state, each with the random draws that the seed and its number give it.
  static Futures start(const Device& device, const Game& game, std::span<const std::uint32_t> state,
                       std::uint64_t seed, std::uint64_t first_game, std::size_t games);

  const Game& game() const { return game_; }
  std::size_t size() const { return size_; }
  std::vector<std::uint32_t> states() const;
  Outcomes outcomes() const;

  /// Copy i is of future `sources[i]`. If there are seeds, its random draws come from `seeds[i]`.
  Futures clone(std::span<const std::uint32_t> sources,
                std::span<const std::uint64_t> seeds = {}) const;

  /// Future `places[i]` becomes a copy of future i of `from`, which is of the same `Game`.
  void replace(std::span<const std::uint32_t> places, const Futures& from);

  /// Fills `to` with what `player`, or each player, sees of each future. Bytes saturate at 255.
  void observe(Buffer<std::uint8_t>& to, std::uint32_t player = kAnyPlayer) const;
  void observe(Buffer<std::uint32_t>& to, std::uint32_t player = kAnyPlayer) const;

  /// Plays `turns` turns, the first with these actions: one for each player of each future. Each
  /// is legal or `kScripted`, or else this throws and plays nothing.
  Outcomes step(std::span<const std::uint32_t> actions, std::uint32_t turns = 1);

  /// Plays the next decision with these actions, if there are any, and then plays on until one of
  /// `players`, a bit for each, has a choice. An illegal action is left to the script.
  Outcomes step_to_choice(std::span<const std::uint32_t> actions,
                          std::uint32_t players = ~std::uint32_t{0});

 private:
  friend struct rollout::Access;
  Futures(const Device& device, const Game& game,
          std::shared_ptr<const Buffer<std::uint32_t>> constants, std::size_t size);

  Device device_;
  Game game_;
  std::shared_ptr<const Buffer<std::uint32_t>> constants_;
  std::size_t size_;
  Buffer<std::uint32_t> words_;
};

/// Plays every future on by its scripts for `turns` turns, or to its end, in one batch.
Outcomes advance_n_futures(Futures& futures, std::uint32_t turns);
void advance_n_futures(Batch& batch, Futures& futures, std::uint32_t turns,
                       Buffer<std::uint32_t>& winners, Buffer<std::uint32_t>& scores);

/// What the caller makes of a batch of leaves. Those that have ended are ignored.
struct Evaluation {
  /// A weight for each action of each player of each leaf. If empty, all legal ones weigh the same.
  std::vector<float> priors = {};
  /// For each player of each leaf, from -1 for a sure loss to 1 for a sure win. If empty, the
  /// scripts play the leaves out.
  std::vector<float> values = {};
};

struct SearchOptions {
  std::uint32_t rollouts = 1024;  ///< For each future; at most 2^24.
  std::uint32_t leaves_per_batch = 32;
  /// Rollouts draw from this alone, never from the futures' own streams.
  std::uint64_t seed = 0;
  /// A bit for each player who chooses within the tree. The others follow their scripts.
  std::uint32_t players = ~std::uint32_t{0};
  /// Hears how many rollouts are done, over all the futures.
  std::function<void(std::uint64_t)> on_progress = {};
  /// The caller's policy and value function. Each leaf stands at a decision, or has ended.
  std::function<Evaluation(const Futures& leaves, const Outcomes& outcomes)> evaluate = {};
  /// With `evaluate`: how strongly the priors draw the search from the best action so far.
  double exploration = 1.25;
};

struct ActionValue {
  std::uint32_t action = 0;
  std::uint32_t rollouts = 0;
  std::uint32_t wins = 0;  ///< This and the draws count only rollouts that reached an end.
  std::uint32_t draws = 0;
  double value = 0;  ///< The mean over its rollouts, from -1 to 1.
};

/// Monte Carlo tree search from each future. It ranks what `player` may do at the game's next
/// decision, best first. The result for one future does not depend on the others.
std::vector<std::vector<ActionValue>> search(const Futures& futures, std::uint32_t player,
                                             const SearchOptions& options = {});

}  // namespace lockstep
