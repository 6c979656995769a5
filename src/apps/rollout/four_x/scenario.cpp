// Reads a scenario, and starts its games.
#include <algorithm>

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
    setup.units.push_back({seat, type, read_unit_place(unit["at"], rules, setup.map, type)});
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
  setup.map = read_map(json["map"], setup.rules, static_cast<u32>(setup.players.size()));
  read_units(json["units"], setup);
  if (const auto unused = overrides.first_unused()) {
    const bool is_in_file = settings.is_present() && settings[unused->first].is_present();
    (is_in_file ? settings : json).fail(unused->second);
  }
  return setup;
}

std::vector<u32> opening_state(const Scenario& scenario, u32 rotation) {
  const Setup& setup = Access::setup(scenario);
  std::vector<u32> state = empty_state(scenario);
  const Match match = match_on(scenario, state);
  const u32 seats = rule(match, kSeatCount);
  for (u32 seat = 0; seat < seats; ++seat) {
    set(player_at(match, seat), kPlayerFaction, (seat + rotation) % seats);
    set(player_at(match, seat), kPlayerGold,
        min(rule(match, kRuleStartingGold), rule(match, kRuleMaxStock)));
    found_city(match, seat, seat);
  }
  for (const PlacedUnit& unit : setup.units) {
    add_unit(match, unit.seat, unit.type, hex_of(setup.map, unit.place));
  }
  return state;
}

}  // namespace

std::vector<u32> empty_state(const Scenario& scenario) {
  const Map& map = Access::setup(scenario).map;
  std::vector<u32> state(scenario.game().shape().state_words);
  const Match match = match_on(scenario, state);
  for (u32 site = 0; site < map.sites.size(); ++site) {
    set(site_spots(match), site, hex_of(map, map.sites[site]) | kFreeSite);
  }
  set(match.state, kFreeSitesWord, rule(match, kSiteCount));
  return state;
}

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

Futures Scenario::start(const Device& device, u64 seed, u64 first_game, std::size_t games) const {
  if (games > kMaxFutures) {
    throw_error(ErrorKind::Capacity, "{} games are more than the {} that one batch holds", games,
                kMaxFutures);
  }
  const u32 seats = game_.shape().players;
  std::vector<u32> openings;
  for (u32 rotation = 0; rotation < seats; ++rotation) {
    const std::vector<u32> state = opening_state(*this, rotation);
    openings.insert(openings.end(), state.begin(), state.end());
  }
  std::vector<u32> rotations(games);
  std::vector<u64> seeds(games);
  for (std::size_t i = 0; i < games; ++i) {
    rotations[i] = static_cast<u32>((first_game + i) % seats);
    seeds[i] = kernels::draw_at(kernels::draw_at(seed, 0), first_game + i);
  }
  return Futures(device, game_, openings).clone(rotations, seeds);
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
