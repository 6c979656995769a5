// What `lockstep rollout` prints.
#pragma once

#include <span>
#include <string>

#include "lockstep/rollout.h"
#include "rollout/sweep.h"

namespace lockstep::cli {

struct GameRange {
  std::uint64_t seed;
  std::uint64_t first_game;
  std::uint64_t games;
};

// What a run found.
struct Balance {
  GameRange range;
  SweepGrid grid;
  std::vector<std::string> players = {};
  std::vector<Tally> tallies = {};  // For each point of the grid.
};

struct WinRate {
  std::uint64_t wins;
  double rate;
  Interval interval;
};

WinRate rate_of_player(const Tally& tally, std::size_t player);
WinRate rate_of_seat(const Tally& tally, std::size_t seat);

// Such as "Games 0 to 99 of seed 1, with seats rotated".
std::string describe_games(const Balance& balance);

// Of the first tally.
std::string tally_as_text(const Balance& balance);
std::string tally_as_json(const Balance& balance);
// A row for each point and player.
std::string sweep_as_csv(const Balance& balance);

struct Advice {
  std::string player;
  std::uint32_t turn;  // Of the decision.
  std::vector<ActionValue> options;
};

std::string advice_as_text(std::span<const Advice> advice);
std::string advice_as_json(std::span<const Advice> advice);

}  // namespace lockstep::cli
