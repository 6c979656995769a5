// Reads a scenario, and tells how its games stand.
#include <algorithm>

#include "apps/rollout/four_x/map_maker.h"
#include "apps/rollout/four_x/on_host.h"

namespace lockstep::four_x {
namespace {

using namespace kernels;

constexpr std::size_t kMostSettings = 1000;

void read_players(const Json& json, Setup& setup) {
  for (const Json& player : json.items(kMaxSeats)) {
    const u32 faction = player.index_in(setup.rules.factions.names, "faction");
    setup.factions.push_back(faction);
    std::string name = player.text();
    for (int copy = 2; std::ranges::count(setup.players, name) != 0; ++copy) {
      name = fmt::format("{}#{}", player.text(), copy);
    }
    setup.players.push_back(name);
  }
  if (setup.players.size() < 2)
    json.fail(fmt::format("this must list 2 to {} factions", kMaxSeats));
}

void read_units(const Json& json, Setup& setup) {
  const Rules& rules = setup.rules;
  const auto seats = static_cast<u32>(setup.players.size());
  std::vector<std::size_t> counts(seats, rules.starting_units.size());
  for (u32 seat = 0; seat < seats; ++seat) {
    for (const u32 type : rules.starting_units)
      setup.units.push_back({seat, type, setup.map.sites[seat]});
  }
  for (const Json& unit : json.items(seats * rules[kRuleMaxUnits])) {
    unit.expect_keys({"seat", "type", "at"});
    const u32 seat = unit["seat"].number(0, seats - 1);
    const u32 type = unit["type"].index_in(rules.units.names, "unit type");
    if (++counts[seat] > rules[kRuleMaxUnits]) {
      unit.fail(fmt::format("seat {} would have more units than game.max_units, {}", seat,
                            rules[kRuleMaxUnits]));
    }
    // On a map that varies, the land under a unit is cleared instead.
    const bool clears = setup.recipe.games_per_map != 0 && !setup.recipe.weights.empty();
    const Place place = clears ? read_place(unit["at"], setup.map)
                               : read_unit_place(unit["at"], rules, setup.map, type);
    if (clears) setup.recipe.cleared.push_back(place);
    setup.units.push_back({seat, type, place});
  }
}

Setup read_setup(const Json& json, const std::filesystem::path& folder, OverrideLog& overrides) {
  json.expect_keys({"rules", "set", "players", "map", "units"});
  const Json settings = json["set"];
  for (const std::string& path : settings.is_present() ? settings.keys(kMostSettings) : Names()) {
    overrides.add(path, settings[path].number(0, ~u32{0}));
  }
  const Json rules = json["rules"];
  if (!rules.is_present()) rules.fail("this is missing; give the rules, or the name of their file");
  Setup setup{};
  if (rules.is_text()) setup.rules_file = folder / rules.text();
  const Json loaded_rules = rules.is_text() ? Json::load(setup.rules_file, &overrides) : rules;
  setup.rules = read_rules(loaded_rules);
  setup.source = json.written_with("rules", loaded_rules);
  read_players(json["players"], setup);
  setup.map =
      read_map(json["map"], setup.rules, static_cast<u32>(setup.players.size()), setup.recipe);
  read_units(json["units"], setup);
  if (!setup.recipe.cleared.empty()) setup.map = make_map(setup, setup.map.seed);
  if (const auto unused = overrides.first_unused()) {
    const bool is_in_file = settings.is_present() && settings[unused->first].is_present();
    (is_in_file ? settings : json).fail(unused->second);
  }
  return setup;
}

}  // namespace

Scenario::Scenario(Setup setup)
    : setup_(std::make_shared<Setup>(std::move(setup))), game_(compile(*setup_)) {}

Scenario Scenario::load(const std::filesystem::path& file, const Overrides& overrides) {
  OverrideLog log(overrides);
  return Scenario(read_setup(Json::load(file, &log), file.parent_path(), log));
}

Scenario Scenario::parse(std::string_view json, const Overrides& overrides) {
  OverrideLog log(overrides);
  return Scenario(read_setup(Json::parse(json, "the scenario", &log), {}, log));
}

const std::string& Scenario::source() const { return setup_->source; }
const std::filesystem::path& Scenario::rules_file() const { return setup_->rules_file; }
const std::vector<std::string>& Scenario::players() const { return setup_->players; }
u32 Scenario::decision_turns() const { return setup_->rules[kernels::kRuleDecisionTurns]; }

u32 Scenario::games_per_map() const { return setup_->recipe.games_per_map; }
std::array<u32, 3> Scenario::plane_shape() const {
  static_assert(kPlaneNames.size() == kernels::kPlaneCount);
  return {kernels::kPlaneCount, setup_->map.height, setup_->map.width};
}

std::vector<std::string> Scenario::seating(std::span<const u32> state) const {
  const kernels::Match match = match_on(*this, state);
  std::vector<std::string> names;
  for (u32 seat = 0; seat < players().size(); ++seat) {
    names.push_back(players().at(get(player_at(match, seat), kernels::kPlayerFaction)));
  }
  return names;
}

std::vector<u32> Scenario::standings(std::span<const u32> states) const {
  using namespace kernels;
  constexpr std::array<u32, kStandingNames.size()> kWords = {
      kPlayerStance,  kPlayerGold,   kPlayerScience, kPlayerTechnologies,
      kPlayerCulture, kPlayerCivics, kPlayerCities,  kPlayerUnits};
  std::vector<u32> numbers;
  while (!states.empty()) {
    const auto state =
        states.first(std::min<std::size_t>(states.size(), game_.shape().state_words));
    const Match match = match_on(*this, state);
    for (u32 seat = 0; seat < players().size(); ++seat) {
      for (const u32 word : kWords) numbers.push_back(get(player_at(match, seat), word));
    }
    states = states.subspan(state.size());
  }
  return numbers;
}

}  // namespace lockstep::four_x
