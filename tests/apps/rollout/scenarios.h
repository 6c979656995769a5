// Scenarios for tests, on the examples' rules.
#pragma once

#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "apps/rollout/four_x/kernels/layout.h"
#include "apps/rollout/reference/game.h"
#include "support/test_device.h"

namespace lockstep::testing {

// A bundle for another machine says where it keeps the examples.
inline const std::filesystem::path kRolloutExamples = [] {
  const char* moved = std::getenv("LOCKSTEP_TEST_EXAMPLES");
  return std::filesystem::path(moved != nullptr ? moved : LOCKSTEP_EXAMPLES) / "rollout";
}();

inline std::string text_of(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

inline std::string replaced(std::string text, const std::string& old, const std::string& fresh) {
  const std::size_t place = text.find(old);
  if (place == text.npos) throw std::logic_error("the text lacks " + old);
  return text.replace(place, old.size(), fresh);
}

inline std::string example_rules() { return text_of(kRolloutExamples / "rules.json"); }

inline Scenario scenario_with(const std::string& rules, const std::string& rest,
                              const Overrides& overrides = {}) {
  return Scenario::parse(fmt::format("{{\"rules\": {}, {}}}", rules, rest), overrides);
}

// Crowded and rich, so that every kind of unit is soon fighting.
inline Scenario brawl(const std::string& rules = example_rules(), Overrides overrides = {}) {
  overrides.insert({{"game.turn_limit", 60},
                    {"game.decision_turns", 3},
                    {"game.max_units", 7},
                    {"cities.production_per_citizen", 15},
                    {"cities.health", 60},
                    {"cities.repair", 3},
                    {"technologies.cost", 2},
                    {"technologies.cost_step", 3},
                    {"civics.cost", 5},
                    {"economy.starting_gold", 60}});
  return scenario_with(rules, R"("players": ["crown", "horde", "grove", "night"],
      "map": {"width": 19, "height": 15, "seed": 5, "site_spacing": 5,
              "terrain": {"grass": 5, "forest": 2, "hills": 2, "water": 2},
              "lairs": {"den": 8, "hoard": 3}})",
                       overrides);
}

inline std::span<const u32> state_of(const std::vector<u32>& states, const Scenario& scenario,
                                     std::size_t game) {
  const std::size_t words = scenario.game().shape().state_words;
  return std::span(states).subspan(game * words, words);
}

// For comparing with the reference, which keeps its map elsewhere.
inline std::vector<u32> without_map_place(std::span<const u32> state) {
  std::vector<u32> words(state.begin(), state.end());
  words[kernels::kMapAtWord] = 0;
  return words;
}

}  // namespace lockstep::testing
