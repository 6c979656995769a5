// What `lockstep rollout` prints.
#pragma once

#include <span>
#include <string>

#include "lockstep/rollout.h"

namespace lockstep::cli {

struct GameRange {
  std::uint64_t seed;
  std::uint64_t first_game;
  std::uint64_t games;
};

std::string tally_as_text(const Scenario& scenario, GameRange range, const Tally& tally);
std::string tally_as_json(const Scenario& scenario, GameRange range, const Tally& tally);

std::string sweep_header(const std::string& path);
// A row for each player.
std::string sweep_rows(std::int64_t value, const Scenario& scenario, const Tally& tally);

struct Advice {
  std::string player;
  std::uint32_t turn;  // Of the decision.
  std::vector<ActionValue> options;
};

std::string advice_as_text(std::span<const Advice> advice);
std::string advice_as_json(std::span<const Advice> advice);

}  // namespace lockstep::cli
