// A state as JSON. It holds names and places, and nothing that can be derived, so it does not
// depend on how states lie in memory. docs/rollout.md describes the format.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "apps/rollout/four_x/map_maker.h"
#include "apps/rollout/four_x/on_host.h"

namespace lockstep::four_x {
namespace {

using namespace kernels;

constexpr std::string_view kFormat = "lockstep-rollout-state";
constexpr u32 kVersion = 1;

const Names& ending_names() {
  static const Names names = {"none", "domination", "score"};
  return names;
}

struct Field {
  const char* key;
  u32 word;
  u32 least;
  u32 most;
};
using Fields = std::vector<Field>;

Fields player_fields(const Rules& rules) {
  return {{"gold", kPlayerGold, 0, rules[kRuleMaxStock]},
          {"science", kPlayerScience, 0, rules[kRuleMaxStock]},
          {"technologies", kPlayerTechnologies, 0, rules[kRuleMaxTechnologies]},
          {"culture", kPlayerCulture, 0, rules[kRuleMaxStock]},
          {"civics", kPlayerCivics, 0, rules[kRuleMaxCivics]}};
}

Fields city_fields(const Rules& rules) {
  return {{"population", kCityPopulation, 1, rules[kRuleMaxPopulation]},
          {"food", kCityFood, 0, 1'000'000'000},
          {"production", kCityProduction, 0, rules[kRuleMaxStock]},
          {"buildings", kCityBuildings, 0, static_cast<u32>(rules.buildings.kinds.size())},
          {"health", kCityHealth, 0, rules[kRuleCityHealth]},
          {"trained", kCityTrained, 0, 1'000'000'000}};
}

Fields unit_fields(const Rules& rules) {
  return {{"health", kUnitHealth, 1, rules[kRuleUnitHealth]},
          {"poison", kUnitPoison, 0, rules[kRulePoisonTurns]},
          {"rest", kUnitRest, 0, 1'000'000'000}};
}

std::string write_fields(const Fields& fields, Words record) {
  std::string text;
  for (const Field& field : fields)
    text += fmt::format(", \"{}\": {}", field.key, get(record, field.word));
  return text;
}

void expect_keys(const Json& json, const Fields& fields, Names others) {
  for (const Field& field : fields) others.emplace_back(field.key);
  json.expect_keys(others);
}

// One that is left out keeps the value of a new record.
void read_fields(const Json& json, const Fields& fields, Words record) {
  for (const Field& field : fields) {
    set(record, field.word,
        json[field.key].number(field.least, field.most, get(record, field.word)));
  }
}

std::string write_place(const Map& map, u32 hex) {
  const Place place = place_of(map, hex);
  return fmt::format("[{}, {}]", place.column, place.row);
}

std::string write_list(const char* key, const Names& records) {
  if (records.empty()) return fmt::format("  \"{}\": []", key);
  return fmt::format("  \"{}\": [\n    {{{}}}\n  ]", key, fmt::join(records, "},\n    {"));
}

u64 read_random(const Json& json) {
  if (!json.is_present()) return 0;
  const std::string& text = json.text();
  u64 state = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), state, 16);
  if (error != std::errc() || end != text.data() + text.size()) {
    json.fail("this must be up to 16 hexadecimal digits");
  }
  return state;
}

void read_players(const Json& json, const Setup& setup, Match match) {
  const std::vector<Json> players = json.items(kMaxSeats);
  if (players.size() != setup.players.size()) {
    json.fail(
        fmt::format("there are {}, but the scenario has {}", players.size(), setup.players.size()));
  }
  const Fields fields = player_fields(setup.rules);
  std::vector<bool> is_seated(players.size());
  for (u32 seat = 0; seat < players.size(); ++seat) {
    const Json& player = players[seat];
    expect_keys(player, fields, {"name", "stance", "random"});
    const u32 index = player["name"].index_in(setup.players, "player");
    if (is_seated[index]) player["name"].fail("this player has a seat already");
    is_seated[index] = true;
    const Words record = player_at(match, seat);
    set(record, kPlayerFaction, index);
    if (player["stance"].is_present()) {
      set(record, kPlayerStance, player["stance"].index_in(stance_names(), "stance"));
    }
    set_wide(record, kPlayerRandom, read_random(player["random"]));
    read_fields(player, fields, record);
  }
}

void read_cities(const Json& json, const Setup& setup, const Map& map, Match match) {
  const u32 seats = rule(match, kSeatCount);
  const Fields fields = city_fields(setup.rules);
  for (const Json& city : json.items(kMaxSites)) {
    expect_keys(city, fields, {"seat", "at"});
    const u32 hex = hex_of(map, read_place(city["at"], map));
    const u32 site = found_index(nearest_site(match, hex, kAnySeat | kFreeSite));
    const u32 spot = get(site_spots(match), site);
    if ((spot & kHexMask) != hex) {
      city["at"].fail("this is not a site; the nearest is " + write_place(map, spot));
    }
    if (!has(spot, kFreeSite)) city["at"].fail("there is a city here already");
    read_fields(city, fields, found_city(match, site, city["seat"].number(0, seats - 1)));
  }
  for (u32 capital = 0; capital < seats; ++capital) {
    const u32 spot = get(site_spots(match), capital);
    if (has(spot, kFreeSite)) json.fail("the capital at " + write_place(map, spot) + " is missing");
  }
}

void read_units(const Json& json, const Setup& setup, const Map& map, Match match) {
  const Rules& rules = setup.rules;
  const u32 seats = rule(match, kSeatCount);
  const Fields fields = unit_fields(rules);
  for (const Json& unit : json.items(seats * rules[kRuleMaxUnits])) {
    expect_keys(unit, fields, {"seat", "type", "at", "came_from"});
    const u32 seat = unit["seat"].number(0, seats - 1);
    const u32 type = unit["type"].index_in(rules.units.names, "unit type");
    if (get(player_at(match, seat), kPlayerCities) == 0) unit["seat"].fail("this seat has no city");
    if (get(player_at(match, seat), kPlayerUnits) == rules[kRuleMaxUnits]) {
      unit.fail(fmt::format("seat {} would have more units than game.max_units, {}", seat,
                            rules[kRuleMaxUnits]));
    }
    const Place place = read_unit_place(unit["at"], rules, map, type);
    const Words record = add_unit(match, seat, type, hex_of(map, place));
    if (unit["came_from"].is_present()) {
      set(record, kUnitCameFrom, hex_of(map, read_place(unit["came_from"], map)));
    }
    read_fields(unit, fields, record);
  }
}

std::vector<u32> read_state(const Scenario& scenario, const Json& json) {
  if (!json["format"].is_text() || json["format"].text() != kFormat) {
    json.fail(fmt::format("this is not a saved state, whose \"format\" is \"{}\"", kFormat));
  }
  if (const u32 version = json["version"].number(1, ~u32{0}); version > kVersion) {
    json["version"].fail(fmt::format("{} is newer than {}, the latest known here; upgrade Lockstep",
                                     version, kVersion));
  }
  json.expect_keys(
      {"format", "version", "map_seed", "turn", "ending", "winner", "players", "cities", "units"});

  const Setup& setup = Access::setup(scenario);
  const u32 map_seed = json["map_seed"].number(0, ~u32{0}, setup.map.seed);
  if (map_seed != setup.map.seed && scenario.games_per_map() == 0) {
    json["map_seed"].fail(
        fmt::format("this state is of another map than the scenario's; set its "
                    "map.seed to {}",
                    map_seed));
  }
  const Map map = map_seed == setup.map.seed ? setup.map : make_map(setup, map_seed);
  std::vector<u32> state = empty_state(scenario, map);
  const Match match = match_on(scenario, state);
  const u32 ending =
      json["ending"].is_present() ? json["ending"].index_in(ending_names(), "ending") : 0;
  if (ending != 0) {
    end_game(match, json["winner"].number(0, rule(match, kSeatCount) - 1, kNoWinner), ending);
  }
  set(match.state, kTurnWord, json["turn"].number(0, rule(match, kRuleTurnLimit) - (ending == 0)));
  read_players(json["players"], setup, match);
  read_cities(json["cities"], setup, map, match);
  read_units(json["units"], setup, map, match);
  return state;
}

std::string write_state(const Scenario& scenario, std::span<const u32> state) {
  const Setup& setup = Access::setup(scenario);
  const Match match = match_on(scenario, state);
  Names players;
  for (const std::string& name : scenario.seating(state)) {
    const Words player = player_at(match, static_cast<u32>(players.size()));
    players.push_back(fmt::format(R"("name": {}, "stance": "{}", "random": "{:016X}"{})",
                                  json_text(name), kStanceNames.at(get(player, kPlayerStance)),
                                  get_wide(player, kPlayerRandom),
                                  write_fields(player_fields(setup.rules), player)));
  }
  Names cities;
  for (u32 site = 0; site < site_count(match); ++site) {
    const u32 spot = get(site_spots(match), site);
    if (has(spot, kFreeSite)) continue;
    cities.push_back(fmt::format(R"("seat": {}, "at": {}{})", seat_of(spot),
                                 write_place(setup.map, spot),
                                 write_fields(city_fields(setup.rules), city_at(match, site))));
  }
  Names units;
  for (u32 index = 0; index < unit_count(match); ++index) {
    const u32 spot = get(unit_spots(match), index);
    const Words unit = unit_at(match, index);
    units.push_back(
        fmt::format(R"("seat": {}, "type": {}, "at": {}, "came_from": {}{})", seat_of(spot),
                    json_text(setup.rules.units.names.at(get(unit, kUnitType))),
                    write_place(setup.map, spot), write_place(setup.map, get(unit, kUnitCameFrom)),
                    write_fields(unit_fields(setup.rules), unit)));
  }

  std::string result;
  if (is_over(match)) {
    result = fmt::format(R"(, "ending": "{}")", ending_names().at(state[kEndingWord]));
    if (state[kWinnerWord] != kNoWinner)
      result += fmt::format(R"(, "winner": {})", state[kWinnerWord]);
  }
  if (scenario.games_per_map() != 0)
    result += fmt::format(R"(, "map_seed": {})", state[kMapSeedWord]);
  return fmt::format(
      "{{\n  \"format\": \"{}\", \"version\": {}, \"turn\": {}{},\n{},\n{},\n{}\n}}\n", kFormat,
      kVersion, state[kTurnWord], result, write_list("players", players),
      write_list("cities", cities), write_list("units", units));
}

}  // namespace

std::string Scenario::save_state(std::span<const u32> state) const {
  return write_state(*this, state);
}

std::vector<u32> Scenario::parse_state(std::string_view json) const {
  return read_state(*this, Json::parse(json, "the saved state"));
}

std::vector<u32> Scenario::load_state(const std::filesystem::path& file) const {
  return read_state(*this, Json::load(file));
}

}  // namespace lockstep::four_x
