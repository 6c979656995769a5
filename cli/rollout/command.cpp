#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "common/binary_file.h"
#include "common/command.h"
#include "common/file_clashes.h"
#include "common/output.h"
#include "common/quoting.h"
#include "lockstep/error.h"
#include "rollout/balance_page.h"
#include "rollout/reports.h"

namespace lockstep::cli {
namespace {

using Number = std::optional<std::uint64_t>;

constexpr std::uint64_t kDefaultGames = 1000;
constexpr std::uint64_t kDefaultRollouts = 4096;

struct RolloutOptions {
  std::string scenario;
  std::string output = "-";
  Number games, seed, first_game, replay, save, turn, rollouts;
  std::vector<std::string> settings, sweeps;
  std::string advise, player, report, init;
  bool json = false;
};

[[noreturn]] void refuse(const std::string& message) {
  throw Error(Error::Kind::InvalidArgument, message);
}

Overrides overrides_of(const RolloutOptions& options) { return parse_settings(options.settings); }

// Only the scenario knows where its rules are, so this is the earliest that they can be protected.
Scenario load_scenario(const RolloutOptions& options, const Overrides& overrides) {
  Scenario scenario = Scenario::load(options.scenario, overrides);
  refuse_file_clashes({scenario.rules_file()}, {options.output, options.report});
  return scenario;
}

GameRange range_of(const RolloutOptions& options) {
  if (options.games == 0u) refuse("--games must be at least 1");
  return {options.seed.value_or(0), options.first_game.value_or(0),
          options.games.value_or(kDefaultGames)};
}

void warn_of_seats(std::span<const Tally> tallies) {
  const auto unfair = std::ranges::count_if(tallies, four_x::seat_decides_more);
  if (unfair == 0) return;
  const Tally& tally = *std::ranges::find_if(tallies, four_x::seat_decides_more);
  const auto best = std::ranges::max_element(tally.seat_wins);
  report_warning(fmt::format(
      "the seat decides more than the faction{} seat {} wins {} of {} games; even out the "
      "starts{}",
      tallies.size() == 1
          ? ":"
          : fmt::format(" at {} of {} points of the sweep; at the first,", unfair, tallies.size()),
      best - tally.seat_wins.begin(), *best, tally.games,
      tally.seat_sums[0].maps == 0 ? ", or vary the map with map.games_per_map" : ""));
}

// Plays the same games at each point of the grid.
Balance play_grid(const Device& device, const RolloutOptions& options) {
  Balance balance{.range = range_of(options), .grid = SweepGrid(options.sweeps)};
  const SweepGrid& grid = balance.grid;
  if (!grid.axes().empty() && options.scenario == "-") {
    refuse("--sweep reads the scenario for each value, so it needs a file");
  }
  Overrides overrides = overrides_of(options);
  const auto scenario_at = [&](std::size_t point) {
    const std::vector<std::int64_t> values = grid.values_at(point);
    for (std::size_t i = 0; i < values.size(); ++i) overrides[grid.axes()[i].path] = values[i];
    return load_scenario(options, overrides);
  };
  // A value out of range must not wait until the others have been played.
  if (grid.size() > 1) scenario_at(grid.size() - 1);

  const GameRange range = balance.range;
  Progress progress;
  for (std::size_t point = 0; point < grid.size(); ++point) {
    const Scenario scenario = scenario_at(point);
    const std::string label =
        grid.axes().empty() ? ""
                            : fmt::format("value {}: ", fmt::join(grid.values_at(point), ", "));
    balance.players = scenario.players();
    balance.tallies.push_back(tally_games(
        device, scenario, range.seed, range.first_game, range.games, [&](std::uint64_t done) {
          progress.update(
              [&] { return fmt::format("{}{} of {} games", label, done, range.games); });
        }));
  }
  return balance;
}

std::string run_games(const Device& device, const RolloutOptions& options) {
  std::optional<OutputFile> page;
  if (!options.report.empty()) page.emplace(options.report);
  const Balance balance = play_grid(device, options);
  if (page) {
    page->write(balance_page(balance));
    page->finish();
  }
  warn_of_seats(balance.tallies);
  if (!balance.grid.axes().empty()) return sweep_as_csv(balance);
  return (options.json ? tally_as_json : tally_as_text)(balance);
}

void write_starters(const std::filesystem::path& folder) {
  const auto files = four_x::starter_files();
  std::error_code problem;
  for (const auto& [name, text] : files) {
    if (!std::filesystem::exists(std::filesystem::symlink_status(folder / name, problem))) continue;
    refuse(fmt::format("{} is there already; name another folder", (folder / name).string()));
  }
  std::filesystem::create_directories(folder, problem);
  if (problem) {
    throw Error(Error::Kind::Io,
                fmt::format("cannot make the folder {}: {}", folder.string(), problem.message()));
  }
  for (const auto& [name, text] : files) {
    OutputFile file(folder / name);
    file.write(text);
    file.finish();
    write_output(escape_controls((folder / name).string()) + '\n');
  }
}

std::string run_advice(const Device& device, const RolloutOptions& options) {
  const Scenario scenario = load_scenario(options, overrides_of(options));
  const std::vector<std::uint32_t> state = scenario.load_state(options.advise);
  const std::vector<std::string> seating = scenario.seating(state);
  if (!options.player.empty() && std::ranges::count(seating, options.player) == 0) {
    refuse(fmt::format("there is no player '{}'; choose from {}", options.player,
                       fmt::join(seating, ", ")));
  }
  const Futures root = scenario.resume(device, state);
  const Outcomes now = root.outcomes();
  if (now.endings[0] != 0) refuse(options.advise + ": this game is over; save an earlier turn");
  const std::uint32_t period = scenario.decision_turns();

  Progress progress;
  std::vector<Advice> advice;
  for (std::uint32_t seat = 0; seat < seating.size(); ++seat) {
    if (!options.player.empty() && options.player != seating[seat]) continue;
    const std::uint64_t rollouts = options.rollouts.value_or(kDefaultRollouts);
    const SearchOptions search_options{
        .rollouts =
            static_cast<std::uint32_t>(std::min<std::uint64_t>(rollouts, ~std::uint32_t{0})),
        .leaves_per_batch =
            static_cast<std::uint32_t>(std::clamp<std::uint64_t>(rollouts / 32, 8, 16'384)),
        .seed = options.seed.value_or(0),
        .players = 1u << seat,
        .on_progress = [&](std::uint64_t done) {
          progress.update(
              [&] { return fmt::format("seat {}: {} of {} rollouts", seat, done, rollouts); });
        }};
    advice.push_back({seating[seat], (now.turns[0] + period - 1) / period * period,
                      search(root, seat, search_options)[0]});
  }
  return (options.json ? advice_as_json : advice_as_text)(advice);
}

std::string run_replay(const Device& device, const RolloutOptions& options) {
  return replay_page(device, load_scenario(options, overrides_of(options)),
                     options.seed.value_or(0), *options.replay);
}

std::string run_save(const Device& device, const RolloutOptions& options) {
  const Scenario scenario = load_scenario(options, overrides_of(options));
  Futures game = scenario.start(device, options.seed.value_or(0), *options.save, 1);
  const std::uint64_t turn = options.turn.value_or(0);
  const Outcomes reached = advance_n_futures(
      game, static_cast<std::uint32_t>(std::min<std::uint64_t>(turn, ~std::uint32_t{0})));
  if (reached.turns[0] < turn)
    report_warning(fmt::format("the game ended at turn {}", reached.turns[0]));
  return scenario.save_state(game.states());
}

void check_combination(const RolloutOptions& options) {
  if (options.scenario.empty())
    refuse("name a scenario; 'lockstep rollout --init DIR' writes some to start from");
  const bool sweeps = std::ranges::any_of(options.sweeps, &std::string::size);
  const bool advises = !options.advise.empty();
  const bool takes_one_game = options.replay || options.save;
  if (sweeps + advises + options.replay.has_value() + options.save.has_value() > 1) {
    refuse("choose one of --sweep, --advise, --replay and --save");
  }
  if ((options.games || options.first_game) && (advises || takes_one_game)) {
    refuse("--games and --first-game do not go with --advise, --replay or --save");
  }
  if (!options.report.empty() && (advises || takes_one_game)) {
    refuse("--report does not go with --advise, --replay or --save");
  }
  if (options.json && (sweeps || options.replay))
    refuse("--sweep writes CSV and --replay HTML; remove --json");
  if (options.turn && !options.save) refuse("--turn needs --save GAME");
  if ((options.rollouts || !options.player.empty()) && !advises) {
    refuse("--player and --rollouts need --advise STATE.json");
  }
  if (options.replay && options.output == "-" && output_is_terminal()) {
    refuse("--replay writes a web page; name it with -o FILE.html");
  }
}

Exit run_rollout(const Device& device, const RolloutOptions& options) {
  if (!options.init.empty()) {
    if (!options.scenario.empty()) refuse("--init takes only a folder, and no scenario");
    write_starters(options.init);
    return Exit::Success;
  }
  check_combination(options);
  refuse_file_clashes({options.scenario, options.advise}, {options.output, options.report});
  const auto run = !options.advise.empty() ? run_advice
                   : options.replay        ? run_replay
                   : options.save          ? run_save
                                           : run_games;
  OutputFile output(options.output);
  output.write(run(device, options));
  output.finish();
  return Exit::Success;
}

}  // namespace

Command rollout_command() {
  const auto options = std::make_shared<RolloutOptions>();
  return {
      .name = "rollout",
      .help = "Play many games of a 4X scenario, to judge its balance or a player's options",
      .options =
          {{"SCENARIO", "", "A JSON file; - is standard input", &options->scenario},
           {"--games", "N", "How many games to play (default 1000)", &options->games},
           {"--seed", "S", "The same seed gives the same games (default 0)", &options->seed},
           {"--first-game", "N", "The number of the first game; ranges add up",
            &options->first_game},
           {"--set", "PATH=N", "Use this number in place of the file's", &options->settings},
           {"--sweep", "PATH=A:B[:STEP]",
            "Play the same games with each value, as CSV; several make a grid", &options->sweeps},
           {"--report", "FILE", "Draw the win rates as a web page", &options->report},
           {"--init", "DIR", "Write scenarios, rules and a game to start from", &options->init},
           {"--replay", "GAME", "Write this game as a web page", &options->replay},
           {"--save", "GAME", "Write this game's state after --turn turns", &options->save},
           {"--turn", "N", "For --save (default 0)", &options->turn},
           {"--advise", "STATE", "Rank the players' options from a saved state", &options->advise},
           {"--player", "NAME", "For --advise: only this player", &options->player},
           {"--rollouts", "N", "For --advise: games for each player (default 4096)",
            &options->rollouts},
           {"--json", "", "Print JSON", &options->json},
           {"-o,--output", "FILE", "Write here instead of standard output", &options->output}},
      .run = [options](const Device& device) { return run_rollout(device, *options); },
      .examples = {"lockstep rollout --init starters",
                   "lockstep rollout starters/duel.json --games 10000 --seed 1"}};
}

}  // namespace lockstep::cli
