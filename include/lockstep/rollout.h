// The 4X game: its scenarios, and what can be asked of them. docs/rollout-rules.md has its rules.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/game.h"

namespace lockstep::four_x {

struct Setup;
struct Access;

/// The names of a player's actions, by number.
inline constexpr std::array<std::string_view, 4> kStanceNames = {"expand", "develop", "arm",
                                                                 "attack"};

/// What `Scenario::standings` gives for each player, in this order.
inline constexpr std::array<std::string_view, 8> kStandingNames = {
    "stance", "gold", "science", "technologies", "culture", "civics", "cities", "units"};

/// The planes that `Futures::observe` gives of a scenario's map, for one player.
inline constexpr std::array<std::string_view, 14> kPlaneNames = {
    "move_cost",  "defense",        "lairs",          "free_site",    "capital",
    "own_city",   "enemy_city",     "city_health",    "own_soldiers", "own_founders",
    "own_health", "enemy_soldiers", "enemy_founders", "enemy_health"};

/// Numbers to use in place of a file's, by their JSON path, such as "units.archer.attack".
using Overrides = std::map<std::string, std::int64_t>;

/// Rules, a map and players, compiled to arrays. Copies are cheap. In its game, a player's number
/// is a seat, ending 1 is domination, and ending 2 is the turn limit.
class Scenario {
 public:
  /// "-" is standard input.
  static Scenario load(const std::filesystem::path& file, const Overrides& overrides = {});
  /// A rules file that `json` names is sought from the working folder.
  static Scenario parse(std::string_view json, const Overrides& overrides = {});

  /// The JSON that it was read from, with the rules inside, for `parse` to read on another machine.
  /// The overrides are not in it.
  const std::string& source() const;
  /// The file that its rules were read from, or empty if they were inside it.
  const std::filesystem::path& rules_file() const;

  /// It plays on the map of the scenario's own seed only; see `resume`.
  const Game& game() const { return game_; }
  /// Their factions, with "#2" and so on after one that plays again.
  const std::vector<std::string>& players() const;
  /// Players choose their stances once in so many turns.
  std::uint32_t decision_turns() const;
  /// So many games in a row share a generated map. Zero if all have the same one.
  std::uint32_t games_per_map() const;
  /// Of one player's observation: the planes, the rows and the columns.
  std::array<std::uint32_t, 3> plane_shape() const;

  /// The games numbered from `first_game`. In game g, seat s has player (s + g) modulo their
  /// number.
  Futures start(const Device& device, std::uint64_t seed, std::uint64_t first_game,
                std::size_t games) const;
  /// These states, one after another, each on its own map.
  Futures resume(const Device& device, std::span<const std::uint32_t> states) const;

  /// The player in each seat of one state.
  std::vector<std::string> seating(std::span<const std::uint32_t> state) const;
  /// For each seat of each of these states, the numbers that `kStandingNames` names.
  std::vector<std::uint32_t> standings(std::span<const std::uint32_t> states) const;
  /// One state as versioned JSON that refers to everything by name, and back.
  std::string save_state(std::span<const std::uint32_t> state) const;
  std::vector<std::uint32_t> parse_state(std::string_view json) const;
  std::vector<std::uint32_t> load_state(const std::filesystem::path& file) const;

 private:
  friend struct Access;
  explicit Scenario(Setup setup);

  std::shared_ptr<const Setup> setup_;
  Game game_;
};

/// Sums over the generated maps, of the games on each and of one player's or seat's wins there.
/// They are zero if all games have the same map.
struct MapSums {
  std::uint64_t maps = 0;
  std::uint64_t games_squared = 0;
  std::uint64_t wins_squared = 0;
  std::uint64_t wins_times_games = 0;
};

/// Counts only, so that the tallies of separate ranges of games add up, if they share no generated
/// map.
struct Tally {
  std::uint64_t games = 0;
  std::uint64_t draws = 0;
  std::vector<std::uint64_t> domination_wins;  ///< For each of the scenario's players.
  std::vector<std::uint64_t> score_wins;
  std::map<std::uint32_t, std::uint64_t> games_by_length;
  std::vector<std::uint64_t> seat_wins = {};
  std::vector<MapSums> player_sums = {};
  std::vector<MapSums> seat_sums = {};
};

/// Plays whole games, a batch at a time. `on_progress` hears how many are done.
Tally tally_games(const Device& device, const Scenario& scenario, std::uint64_t seed,
                  std::uint64_t first_game, std::uint64_t games,
                  const std::function<void(std::uint64_t)>& on_progress = {});

struct Interval {
  double low;
  double high;
};

/// Wilson's 95% interval for a rate.
Interval wilson_interval(std::uint64_t successes, std::uint64_t trials);
/// The same, widened as far as the games on one map are alike.
Interval interval_over_maps(std::uint64_t wins, std::uint64_t games, const MapSums& sums);

/// Whether wins differ more by seat than by player, and more than chance explains.
bool seat_decides_more(const Tally& tally);

/// Scenarios, their rules, and a game of one's own, to start from: each file's text by its name.
std::map<std::string_view, std::string_view> starter_files();

/// One game as a self-contained HTML page: its map, with a slider for the turn.
std::string replay_page(const Device& device, const Scenario& scenario, std::uint64_t seed,
                        std::uint64_t game);

/// The bit of a keyword, such as "first_strike", in `Fighter::keywords`.
std::uint32_t keyword_bit(std::string_view name);

struct Fighter {
  std::uint32_t strength = 1;
  std::uint32_t health = 100;
  std::uint32_t keywords = 0;
};

struct Combat {
  Fighter attacker = {};
  Fighter defender = {};
  std::uint32_t terrain_defense = 0;
  std::uint32_t fortified_turns = 0;
  std::uint32_t flankers = 0;
  bool attacker_moved = false;
  bool against_city = false;
  /// Its halves set the spread of the blow and of the answer. By default both are in the middle.
  std::uint64_t draw = 0x80000000'80000000;
};

struct CombatResult {
  std::uint32_t to_defender = 0;
  std::uint32_t to_attacker = 0;
  std::uint32_t drained = 0;
  std::uint32_t trampled = 0;

  bool operator==(const CombatResult&) const = default;
};

std::vector<CombatResult> combat_resolve(const Device& device, const Scenario& scenario,
                                         std::span<const Combat> combats);

struct Wanderer {
  std::uint32_t column = 0;
  std::uint32_t row = 0;
  Fighter fighter = {};  ///< With its defence as its strength.
};

struct Encounters {
  std::vector<std::uint32_t> health;
  std::vector<std::uint8_t> killed;
  std::uint64_t random = 0;  ///< The SplitMix64 state after the last draw.
};

/// One player's units meet the scenario's lairs, drawing in order from the state `random`.
Encounters fauna_encounter(const Device& device, const Scenario& scenario,
                           std::span<const Wanderer> units, std::uint64_t random);

}  // namespace lockstep::four_x

// For programs that name these without `four_x`. Nothing is added to this list.
namespace lockstep {

using four_x::Combat;
using four_x::combat_resolve;
using four_x::CombatResult;
using four_x::Encounters;
using four_x::fauna_encounter;
using four_x::Fighter;
using four_x::Interval;
using four_x::keyword_bit;
using four_x::kStanceNames;
using four_x::kStandingNames;
using four_x::Overrides;
using four_x::replay_page;
using four_x::Scenario;
using four_x::Tally;
using four_x::tally_games;
using four_x::Wanderer;
using four_x::wilson_interval;

}  // namespace lockstep
