// Plays one game a turn at a time, and writes what happened into the page's script.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/rollout/four_x/on_host.h"
#include "apps/rollout/four_x/replay_page.h"

namespace lockstep::four_x {
namespace {

using namespace kernels;

template <class Items, class Write>
std::string list_of(const Items& items, Write write) {
  Names texts;
  for (const auto& item : items) texts.push_back(write(item));
  return fmt::format("[{}]", fmt::join(texts, ","));
}

std::string describe_world(const Rules& rules, const Map& map) {
  return fmt::format(
      R"("width":{},"height":{},"tiles":[{}],"terrain":{},"colors":{},"unitTypes":{},"tiers":{},)"
      R"("stances":{},"sites":{},"lairs":{},"unitHealth":{},"cityHealth":{})",
      map.width, map.height, fmt::join(map.terrain, ","), list_of(rules.terrain.names, json_text),
      list_of(rules.terrain.kinds, [](const Terrain& kind) { return json_text(kind.color); }),
      list_of(rules.units.names, json_text), list_of(rules.lairs.names, json_text),
      list_of(kStanceNames, json_text),
      list_of(map.sites, [](Place site) { return fmt::format("[{},{}]", site.column, site.row); }),
      list_of(map.lairs,
              [](const Lair& lair) {
                return fmt::format("[{},{},{}]", lair.place.column, lair.place.row, lair.tier);
              }),
      rules[kRuleUnitHealth], rules[kRuleCityHealth]);
}

std::string describe_turn(const Map& map, Match match) {
  Names players;
  for (u32 seat = 0; seat < rule(match, kSeatCount); ++seat) {
    const Words player = player_at(match, seat);
    players.push_back(fmt::format("[{},{},{},{},{},{}]", get(player, kPlayerStance),
                                  get(player, kPlayerCities), get(player, kPlayerUnits),
                                  get(player, kPlayerGold), get(player, kPlayerTechnologies),
                                  score(match, seat)));
  }
  Names cities;
  for (u32 site = 0; site < map.sites.size(); ++site) {
    const u32 spot = get(site_spots(match), site);
    if (has(spot, kFreeSite)) continue;
    const Words city = city_at(match, site);
    cities.push_back(fmt::format("[{},{},{},{}]", site, seat_of(spot), get(city, kCityPopulation),
                                 get(city, kCityHealth)));
  }
  Names units;
  for (u32 index = 0; index < unit_count(match); ++index) {
    const u32 spot = get(unit_spots(match), index);
    const Place place = place_of(map, spot);
    const Words unit = unit_at(match, index);
    units.push_back(fmt::format("[{},{},{},{},{}]", place.column, place.row, seat_of(spot),
                                get(unit, kUnitType), get(unit, kUnitHealth)));
  }
  return fmt::format("[[{}],[{}],[{}]]", fmt::join(players, ","), fmt::join(cities, ","),
                     fmt::join(units, ","));
}

}  // namespace

std::string replay_page(const Device& device, const Scenario& scenario, u64 seed, u64 game) {
  Futures future = scenario.start(device, seed, game, 1);
  std::vector<u32> state = future.states();
  const Map map = map_of(scenario, state);
  Names turns = {describe_turn(map, match_on(scenario, state))};
  while (state[kEndingWord] == 0) {
    advance_n_futures(future, 1);
    state = future.states();
    turns.push_back(describe_turn(map, match_on(scenario, state)));
  }
  return fmt::format(
      R"({}{{"seed":"{}","game":"{}","players":{},"winner":{},"domination":{},{},"turns":[{}]}}{})",
      kPageBeforeData, seed, game, list_of(scenario.seating(state), json_text),
      static_cast<i32>(state[kWinnerWord]), state[kEndingWord] == kDomination,
      describe_world(Access::setup(scenario).rules, map), fmt::join(turns, ",\n"), kPageAfterData);
}

}  // namespace lockstep::four_x
