#include "rollout/reports.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "common/quoting.h"

namespace lockstep::cli {
namespace {

using OrderedJson = nlohmann::ordered_json;
using std::uint64_t;

double share(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

uint64_t wins_of(const Tally& tally, std::size_t player) {
  return tally.domination_wins[player] + tally.score_wins[player];
}

uint64_t sum(const std::vector<uint64_t>& counts) {
  return std::accumulate(counts.begin(), counts.end(), uint64_t{0});
}

uint64_t total_turns(const Tally& tally) {
  uint64_t turns = 0;
  for (const auto& [length, games] : tally.games_by_length) turns += length * games;
  return turns;
}

// Of two in the middle, the shorter.
uint64_t median_length(const Tally& tally) {
  uint64_t seen = 0;
  for (const auto& [length, games] : tally.games_by_length) {
    if (2 * (seen += games) >= tally.games) return length;
  }
  return 0;
}

std::string rate_and_interval(uint64_t wins, uint64_t games) {
  const Interval interval = wilson_interval(wins, games);
  return fmt::format("{:7.1f}%  {:5.1f}% to {:5.1f}%", 100 * share(wins, games), 100 * interval.low,
                     100 * interval.high);
}

void add_rate(OrderedJson& json, uint64_t wins, uint64_t games) {
  const Interval interval = wilson_interval(wins, games);
  json["wins"] = wins;
  json["win_rate"] = share(wins, games);
  json["interval"] = {interval.low, interval.high};
}

// A spreadsheet would run a cell that starts like a formula.
std::string csv_text(const std::string& name) {
  std::string text = name.find_first_of("=+-@\t") == 0 ? "'" : "";
  text += escape_controls(name);
  if (text.find_first_of(",\";") == text.npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string dump(const OrderedJson& json) { return json.dump(2, ' ', true) + '\n'; }

}  // namespace

std::string tally_as_text(const Scenario& scenario, GameRange range, const Tally& tally) {
  std::vector<std::string> names;
  std::size_t width = 7;
  for (const std::string& player : scenario.players()) {
    width = std::max(width, names.emplace_back(escape_controls(player)).size());
  }
  std::string text = fmt::format("Games {} to {} of seed {}, with seats rotated\n\n",
                                 range.first_game, range.first_game + range.games - 1, range.seed);
  text += fmt::format("{:{}}  {:>8}  Win rate  {:>16}  Domination  {:>8}\n", "Faction", width,
                      "Wins", "95% interval", "Score");
  for (std::size_t i = 0; i < names.size(); ++i) {
    text += fmt::format("{:{}}  {:8}  {}  {:10}  {:8}\n", names[i], width, wins_of(tally, i),
                        rate_and_interval(wins_of(tally, i), tally.games), tally.domination_wins[i],
                        tally.score_wins[i]);
  }
  return text + fmt::format(
                    "\nEndings: {} by domination, {} on score, {} drawn\n"
                    "Turns: shortest {}, median {}, mean {:.1f}, longest {}\n",
                    sum(tally.domination_wins), sum(tally.score_wins), tally.draws,
                    tally.games_by_length.begin()->first, median_length(tally),
                    share(total_turns(tally), tally.games), tally.games_by_length.rbegin()->first);
}

std::string tally_as_json(const Scenario& scenario, GameRange range, const Tally& tally) {
  OrderedJson json = {
      {"seed", range.seed}, {"first_game", range.first_game}, {"games", tally.games}};
  for (std::size_t i = 0; i < scenario.players().size(); ++i) {
    OrderedJson faction = {{"name", scenario.players()[i]}};
    add_rate(faction, wins_of(tally, i), tally.games);
    faction["domination_wins"] = tally.domination_wins[i];
    faction["score_wins"] = tally.score_wins[i];
    json["factions"].push_back(faction);
  }
  json["endings"] = {{"domination", sum(tally.domination_wins)},
                     {"score", sum(tally.score_wins)},
                     {"draw", tally.draws}};
  json["turns"] = {{"total", total_turns(tally)},
                   {"shortest", tally.games_by_length.begin()->first},
                   {"median", median_length(tally)},
                   {"mean", share(total_turns(tally), tally.games)},
                   {"longest", tally.games_by_length.rbegin()->first}};
  for (const auto& [length, games] : tally.games_by_length) {
    json["games_by_length"][std::to_string(length)] = games;
  }
  return dump(json);
}

std::string sweep_header(const std::string& path) {
  return csv_text(path) +
         ",faction,games,wins,win_rate,low,high,domination_wins,score_wins,draws,mean_turns\n";
}

std::string sweep_rows(std::int64_t value, const Scenario& scenario, const Tally& tally) {
  std::string rows;
  for (std::size_t i = 0; i < scenario.players().size(); ++i) {
    const Interval interval = wilson_interval(wins_of(tally, i), tally.games);
    rows += fmt::format("{},{},{},{},{:.4f},{:.4f},{:.4f},{},{},{},{:.1f}\n", value,
                        csv_text(scenario.players()[i]), tally.games, wins_of(tally, i),
                        share(wins_of(tally, i), tally.games), interval.low, interval.high,
                        tally.domination_wins[i], tally.score_wins[i], tally.draws,
                        share(total_turns(tally), tally.games));
  }
  return rows;
}

std::string advice_as_text(std::span<const Advice> advice) {
  std::string text;
  for (const Advice& one : advice) {
    text += fmt::format("{}{}, after turn {}\n", text.empty() ? "" : "\n",
                        escape_controls(one.player), one.turn);
    text += one.options.empty()
                ? "No choice is left.\n"
                : fmt::format("Stance   Rollouts  Win rate  {:>16}\n", "95% interval");
    for (const ActionValue& option : one.options) {
      text += fmt::format("{:7}  {:8}  {}\n", kStanceNames.at(option.action), option.rollouts,
                          rate_and_interval(option.wins, option.rollouts));
    }
  }
  return text;
}

std::string advice_as_json(std::span<const Advice> advice) {
  OrderedJson all = OrderedJson::array();
  for (const Advice& one : advice) {
    OrderedJson options = OrderedJson::array();
    for (const ActionValue& value : one.options) {
      OrderedJson option = {{"stance", kStanceNames.at(value.action)},
                            {"rollouts", value.rollouts}};
      add_rate(option, value.wins, value.rollouts);
      options.push_back(option);
    }
    all.push_back({{"player", one.player}, {"turn", one.turn}, {"options", options}});
  }
  return dump(all);
}

}  // namespace lockstep::cli
