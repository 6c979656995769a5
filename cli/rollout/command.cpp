#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "common/binary_file.h"
#include "common/command.h"
#include "common/file_clashes.h"
#include "common/output.h"
#include "lockstep/error.h"
#include "rollout/reports.h"

namespace lockstep::cli {
namespace {

using Number = std::optional<std::uint64_t>;

constexpr std::uint64_t kDefaultGames = 1000;
constexpr std::uint64_t kDefaultRollouts = 4096;
constexpr std::int64_t kMostSweepValues = 10'000;

struct RolloutOptions {
  std::string scenario;
  std::string output = "-";
  Number games, seed, first_game, replay, save, turn, rollouts;
  std::vector<std::string> settings;
  std::string sweep, advise, player;
  bool json = false;
};

[[noreturn]] void refuse(const std::string& message) {
  throw Error(Error::Kind::InvalidArgument, message);
}

struct Assignment {
  std::string path;
  std::vector<std::int64_t> numbers;
};

// PATH=N, with up to `most` numbers between colons.
Assignment parse_assignment(const std::string& text, std::size_t least, std::size_t most,
                            std::string_view usage) {
  const std::size_t equals = text.rfind('=');
  Assignment assignment{text.substr(0, equals), {}};
  bool is_valid = equals != text.npos;
  for (std::size_t first = equals + 1; is_valid && first <= text.size();) {
    const std::size_t end = std::min(text.find(':', first), text.size());
    std::uint32_t number = 0;
    const auto parsed = std::from_chars(text.data() + first, text.data() + end, number);
    is_valid = parsed.ec == std::errc() && parsed.ptr == text.data() + end;
    assignment.numbers.push_back(number);
    first = end + 1;
  }
  if (!is_valid || assignment.numbers.size() < least || assignment.numbers.size() > most) {
    refuse(fmt::format("cannot read '{}'; write {}", text, usage));
  }
  return assignment;
}

Overrides overrides_of(const RolloutOptions& options) {
  Overrides overrides;
  for (const std::string& setting : options.settings) {
    const Assignment assignment =
        parse_assignment(setting, 1, 1, "--set PATH=N, such as --set game.turn_limit=200");
    overrides[assignment.path] = assignment.numbers[0];
  }
  return overrides;
}

// Only the scenario knows where its rules are, so this is the earliest that they can be protected.
Scenario load_scenario(const RolloutOptions& options, const Overrides& overrides) {
  Scenario scenario = Scenario::load(options.scenario, overrides);
  refuse_file_clashes({scenario.rules_file()}, {options.output});
  return scenario;
}

GameRange range_of(const RolloutOptions& options) {
  if (options.games == 0u) refuse("--games must be at least 1");
  return {options.seed.value_or(0), options.first_game.value_or(0),
          options.games.value_or(kDefaultGames)};
}

Tally play_range(const Device& device, const Scenario& scenario, GameRange range,
                 Progress& progress, const std::string& label) {
  return tally_games(
      device, scenario, range.seed, range.first_game, range.games, [&](std::uint64_t done) {
        progress.update([&] { return fmt::format("{}{} of {} games", label, done, range.games); });
      });
}

std::string run_games(const Device& device, const RolloutOptions& options) {
  const GameRange range = range_of(options);
  const Scenario scenario = load_scenario(options, overrides_of(options));
  Progress progress;
  const Tally tally = play_range(device, scenario, range, progress, "");
  return (options.json ? tally_as_json : tally_as_text)(scenario, range, tally);
}

std::string run_sweep(const Device& device, const RolloutOptions& options) {
  const GameRange range = range_of(options);
  Assignment sweep =
      parse_assignment(options.sweep, 2, 3,
                       "--sweep PATH=FIRST:LAST[:STEP], such as --sweep units.archer.attack=6:12");
  sweep.numbers.push_back(1);
  const std::int64_t first = sweep.numbers[0];
  const std::int64_t step = sweep.numbers[2];
  if (first > sweep.numbers[1] || step == 0)
    refuse("--sweep must go upwards, by a step of at least 1");
  const std::int64_t values = (sweep.numbers[1] - first) / step + 1;
  if (values > kMostSweepValues) {
    refuse(fmt::format("--sweep takes at most {} values; raise its step", kMostSweepValues));
  }
  if (options.scenario == "-")
    refuse("--sweep reads the scenario for each value, so it needs a file");

  Overrides overrides = overrides_of(options);
  const auto scenario_with = [&](std::int64_t value) {
    overrides[sweep.path] = value;
    return load_scenario(options, overrides);
  };
  // A value out of range must not wait until the others have been played.
  scenario_with(first + (values - 1) * step);
  std::string table = sweep_header(sweep.path);
  Progress progress;
  for (std::int64_t value = first; value <= sweep.numbers[1]; value += step) {
    const Scenario scenario = scenario_with(value);
    table +=
        sweep_rows(value, scenario,
                   play_range(device, scenario, range, progress, fmt::format("value {}: ", value)));
  }
  return table;
}

std::string run_advice(const Device& device, const RolloutOptions& options) {
  const Scenario scenario = load_scenario(options, overrides_of(options));
  const std::vector<std::uint32_t> state = scenario.load_state(options.advise);
  const std::vector<std::string> seating = scenario.seating(state);
  if (!options.player.empty() && std::ranges::count(seating, options.player) == 0) {
    refuse(fmt::format("there is no player '{}'; choose from {}", options.player,
                       fmt::join(seating, ", ")));
  }
  const Futures root(device, scenario.game(), state);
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
  if (options.scenario.empty()) refuse("name a scenario, such as examples/rollout/duel.json");
  const bool sweeps = !options.sweep.empty();
  const bool advises = !options.advise.empty();
  const bool takes_one_game = options.replay || options.save;
  if (sweeps + advises + options.replay.has_value() + options.save.has_value() > 1) {
    refuse("choose one of --sweep, --advise, --replay and --save");
  }
  if ((options.games || options.first_game) && (advises || takes_one_game)) {
    refuse("--games and --first-game do not go with --advise, --replay or --save");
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
  check_combination(options);
  refuse_file_clashes({options.scenario, options.advise}, {options.output});
  const auto run = !options.sweep.empty()    ? run_sweep
                   : !options.advise.empty() ? run_advice
                   : options.replay          ? run_replay
                   : options.save            ? run_save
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
      .options = {{"SCENARIO", "", "A JSON file; - is standard input", &options->scenario},
                  {"--games", "N", "How many games to play (default 1000)", &options->games},
                  {"--seed", "S", "The same seed gives the same games (default 0)", &options->seed},
                  {"--first-game", "N", "The number of the first game; ranges add up",
                   &options->first_game},
                  {"--set", "PATH=N", "Use this number in place of the file's", &options->settings},
                  {"--sweep", "PATH=A:B[:STEP]", "Play the same games with each value, as CSV",
                   &options->sweep},
                  {"--replay", "GAME", "Write this game as a web page", &options->replay},
                  {"--save", "GAME", "Write this game's state after --turn turns", &options->save},
                  {"--turn", "N", "For --save (default 0)", &options->turn},
                  {"--advise", "STATE", "Rank the players' options from a saved state",
                   &options->advise},
                  {"--player", "NAME", "For --advise: only this player", &options->player},
                  {"--rollouts", "N", "For --advise: games for each player (default 4096)",
                   &options->rollouts},
                  {"--json", "", "Print JSON", &options->json},
                  {"-o,--output", "FILE", "Write here instead of standard output",
                   &options->output}},
      .run = [options](const Device& device) { return run_rollout(device, *options); },
      .examples = {"lockstep rollout duel.json --games 10000 --seed 1"}};
}

}  // namespace lockstep::cli
