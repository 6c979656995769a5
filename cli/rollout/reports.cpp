#include "rollout/reports.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

WinRate rate_of(uint64_t wins, uint64_t games, const four_x::MapSums& sums = {}) {
  return {wins, share(wins, games), four_x::interval_over_maps(wins, games, sums)};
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

std::string rate_and_interval(const WinRate& won) {
  return fmt::format("{:7.1f}%  {:5.1f}% to {:5.1f}%", 100 * won.rate, 100 * won.interval.low,
                     100 * won.interval.high);
}

void add_rate(OrderedJson& json, const WinRate& won) {
  json["wins"] = won.wins;
  json["win_rate"] = won.rate;
  json["interval"] = {won.interval.low, won.interval.high};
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

WinRate rate_of_player(const Tally& tally, std::size_t player) {
  return rate_of(tally.domination_wins[player] + tally.score_wins[player], tally.games,
                 tally.player_sums[player]);
}

WinRate rate_of_seat(const Tally& tally, std::size_t seat) {
  return rate_of(tally.seat_wins[seat], tally.games, tally.seat_sums[seat]);
}

std::string describe_games(const Balance& balance) {
  const GameRange range = balance.range;
  const uint64_t maps = balance.tallies[0].seat_sums[0].maps;
  return fmt::format(
      "Games {} to {} of seed {}, with seats rotated{}", range.first_game,
      range.first_game + range.games - 1, range.seed,
      maps == 0 ? "" : fmt::format(", on {} generated map{}", maps, maps == 1 ? "" : "s"));
}

std::string tally_as_text(const Balance& balance) {
  const Tally& tally = balance.tallies[0];
  std::vector<std::string> names;
  std::size_t width = 7;
  for (const std::string& player : balance.players) {
    width = std::max(width, names.emplace_back(escape_controls(player)).size());
  }
  const auto heading = [&](const char* first) {
    return fmt::format("\n{:{}}  {:>8}  Win rate  {:>16}", first, width, "Wins", "95% interval");
  };
  std::string text =
      describe_games(balance) + '\n' + heading("Faction") + "  Domination     Score\n";
  for (std::size_t i = 0; i < names.size(); ++i) {
    const WinRate won = rate_of_player(tally, i);
    text += fmt::format("{:{}}  {:8}  {}  {:10}  {:8}\n", names[i], width, won.wins,
                        rate_and_interval(won), tally.domination_wins[i], tally.score_wins[i]);
  }
  text += heading("Seat") + '\n';
  for (std::size_t seat = 0; seat < names.size(); ++seat) {
    const WinRate won = rate_of_seat(tally, seat);
    text += fmt::format("{:<{}}  {:8}  {}\n", seat, width, won.wins, rate_and_interval(won));
  }
  return text + fmt::format(
                    "\nEndings: {} by domination, {} on score, {} drawn\n"
                    "Turns: shortest {}, median {}, mean {:.1f}, longest {}\n",
                    sum(tally.domination_wins), sum(tally.score_wins), tally.draws,
                    tally.games_by_length.begin()->first, median_length(tally),
                    share(total_turns(tally), tally.games), tally.games_by_length.rbegin()->first);
}

std::string tally_as_json(const Balance& balance) {
  const Tally& tally = balance.tallies[0];
  const GameRange range = balance.range;
  OrderedJson json = {
      {"seed", range.seed}, {"first_game", range.first_game}, {"games", tally.games}};
  if (tally.seat_sums[0].maps != 0) json["maps"] = tally.seat_sums[0].maps;
  for (std::size_t i = 0; i < balance.players.size(); ++i) {
    OrderedJson faction = {{"name", balance.players[i]}};
    add_rate(faction, rate_of_player(tally, i));
    faction["domination_wins"] = tally.domination_wins[i];
    faction["score_wins"] = tally.score_wins[i];
    json["factions"].push_back(faction);
  }
  for (std::size_t i = 0; i < balance.players.size(); ++i) {
    OrderedJson seat = {{"seat", i}};
    add_rate(seat, rate_of_seat(tally, i));
    json["seats"].push_back(seat);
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

std::string sweep_as_csv(const Balance& balance) {
  std::string table;
  for (const SweepAxis& axis : balance.grid.axes()) table += csv_text(axis.path) + ',';
  table += "faction,games,wins,win_rate,low,high,domination_wins,score_wins,draws,mean_turns\n";
  for (std::size_t point = 0; point < balance.grid.size(); ++point) {
    const Tally& tally = balance.tallies[point];
    for (std::size_t i = 0; i < balance.players.size(); ++i) {
      const WinRate won = rate_of_player(tally, i);
      table += fmt::format(
          "{},{},{},{},{:.4f},{:.4f},{:.4f},{},{},{},{:.1f}\n",
          fmt::join(balance.grid.values_at(point), ","), csv_text(balance.players[i]), tally.games,
          won.wins, won.rate, won.interval.low, won.interval.high, tally.domination_wins[i],
          tally.score_wins[i], tally.draws, share(total_turns(tally), tally.games));
    }
  }
  return table;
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
                          rate_and_interval(rate_of(option.wins, option.rollouts)));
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
      add_rate(option, rate_of(value.wins, value.rollouts));
      options.push_back(option);
    }
    all.push_back({{"player", one.player}, {"turn", one.turn}, {"options", options}});
  }
  return dump(all);
}

}  // namespace lockstep::cli
