// Reads a scenario's map. Each part is either given or made from the seed.
#include <fmt/format.h>

#include <algorithm>

#include "apps/rollout/four_x/geometry.h"
#include "apps/rollout/four_x/map_maker.h"

namespace lockstep::four_x {
namespace {

// Spaces are skipped, so that rows can be drawn as they lie.
void read_rows(const Json& json, const Rules& rules, Map& map) {
  std::string symbols;
  for (const Terrain& terrain : rules.terrain.kinds) symbols += terrain.symbol;
  for (const Json& row : json.items(kMaxMapSide)) {
    std::string tiles = row.text();
    std::erase(tiles, ' ');
    for (std::size_t column = 0; column < tiles.size(); ++column) {
      const std::size_t terrain = symbols.find(tiles[column]);
      if (terrain == symbols.npos) {
        row.fail(
            fmt::format("the symbol in column {} is no terrain's; they are {}", column, symbols));
      }
      map.terrain.push_back(static_cast<u32>(terrain));
    }
    if (tiles.empty() || tiles.size() > kMaxMapSide) {
      row.fail(fmt::format("a row has from 1 to {} tiles, not {}", kMaxMapSide, tiles.size()));
    }
    if (map.height++ == 0) map.width = static_cast<u32>(tiles.size());
    if (tiles.size() != map.width) {
      row.fail(fmt::format("this row has {} tiles, but the first has {}", tiles.size(), map.width));
    }
  }
  if (map.height == 0) json.fail("this must list at least one row");
}

// Sites are cleared to the commonest terrain that can be entered.
void make_terrain(const Json& json, const Rules& rules, Map& map, MapRecipe& recipe) {
  map.width = json["width"].number(1, kMaxMapSide);
  map.height = json["height"].number(1, kMaxMapSide);
  json["terrain"].expect_keys(rules.terrain.names);
  std::vector<u32>& weights = recipe.weights;
  std::vector<u32> passable_weights;
  for (u32 kind = 0; kind < rules.terrain.kinds.size(); ++kind) {
    weights.push_back(json["terrain"][rules.terrain.names[kind]].number(0, 10'000, 0));
    passable_weights.push_back(rules.terrain[kind].cost != 0 ? weights.back() : 0);
  }
  const auto commonest = std::ranges::max_element(passable_weights);
  if (commonest == passable_weights.end() || *commonest == 0) {
    json["terrain"].fail("this must give a weight to a terrain that units can enter");
  }
  scatter_terrain(map, weights, map.seed);
  recipe.clearing = static_cast<u32>(commonest - passable_weights.begin());
}

void add_site(const Json& json, Place site, const Rules& rules, Map& map) {
  const std::string name = fmt::format("the site [{}, {}]", site.column, site.row);
  if (!is_passable(rules, map, site)) {
    json.fail(fmt::format("{} is on {}, which units cannot enter", name,
                          rules.terrain.names[map.terrain_at(site)]));
  }
  if (std::ranges::count(map.sites, site) != 0) json.fail(name + " is there twice");
  map.sites.push_back(site);
}

void read_sites(const Json& json, const Rules& rules, u32 seats, Map& map, MapRecipe& recipe) {
  const std::vector<Json> starts = json["starts"].items(kMaxSites);
  if (json["starts"].is_present() && starts.size() != seats) {
    json["starts"].fail(fmt::format("there are {} starts for {} players", starts.size(), seats));
  }
  const auto add = [&](const Json& origin, Place site) {
    if (!recipe.weights.empty()) clear_around(map, site, recipe.clearing);
    add_site(origin, site, rules, map);
  };
  for (const Json& start : starts) add(start, read_place(start, map));
  if (starts.empty()) {
    for (const Place start : spread_starts(map, seats)) add(json["starts"], start);
  }
  for (const Json& site : json["sites"].items(kMaxSites - seats)) add(site, read_place(site, map));

  recipe.given = map;
  const u32 spacing = recipe.site_spacing = json["site_spacing"].number(3, kMaxMapSide, 0);
  if (spacing != 0) add_sites(map, rules, spacing);
  const bool sites_vary = recipe.games_per_map != 0 && spacing != 0 && !recipe.weights.empty();
  recipe.most_sites = sites_vary ? u32(recipe.given.sites.size()) + lattice_size(map, spacing)
                                 : u32(map.sites.size());
  if (recipe.most_sites > kMaxSites) {
    json["site_spacing"].fail(fmt::format("this makes {}{} sites, but the limit is {}; raise it",
                                          sites_vary ? "up to " : "", recipe.most_sites,
                                          kMaxSites));
  }
}

void read_lairs(const Json& json, const Rules& rules, u32 seats, Map& map, MapRecipe& recipe) {
  if (json.is_list() || !json.is_present()) {
    for (const Json& lair : json.items(kMaxLairs)) {
      lair.expect_keys({"tier", "at"});
      map.lairs.push_back(
          {read_place(lair["at"], map), lair["tier"].index_in(rules.lairs.names, "lair tier")});
    }
    recipe.given.lairs = map.lairs;
    return;
  }
  json.expect_keys(rules.lairs.names);
  for (u32 tier = 0; tier < rules.lairs.kinds.size(); ++tier) {
    const Json count = json[rules.lairs.names[tier]];
    const u32 lairs = count.number(0, kMaxLairs - static_cast<u32>(map.lairs.size()), 0);
    recipe.lair_counts.push_back(lairs);
    if (lairs != 0 && !add_lairs(map, rules, seats, tier, lairs, map.seed)) {
      count.fail("the map has no room for so many lairs");
    }
  }
}

}  // namespace

Place read_place(const Json& json, const Map& map) {
  const std::vector<Json> numbers = json.is_list() ? json.items(2) : std::vector<Json>();
  if (numbers.size() != 2) json.fail("this must be [column, row]");
  const Place place{numbers[0].number(0, ~u32{0}), numbers[1].number(0, ~u32{0})};
  if (place.column >= map.width || place.row >= map.height) {
    json.fail(fmt::format("[{}, {}] is off the map, which ends at [{}, {}]", place.column,
                          place.row, map.width - 1, map.height - 1));
  }
  return place;
}

Place read_unit_place(const Json& json, const Rules& rules, const Map& map, u32 type) {
  const Place place = read_place(json, map);
  if (!is_passable(rules, map, place) && (rules.units[type].keywords & kernels::kFlying) == 0) {
    json.fail(
        fmt::format("only a flying unit can be on {}", rules.terrain.names[map.terrain_at(place)]));
  }
  return place;
}

Map read_map(const Json& json, const Rules& rules, u32 seats, MapRecipe& recipe) {
  json.expect_keys({"rows", "width", "height", "terrain", "seed", "games_per_map", "starts",
                    "sites", "site_spacing", "lairs"});
  Map map{};
  map.seed = json["seed"].number(0, ~u32{0}, 0);
  recipe.games_per_map = json["games_per_map"].number(0, kMostGamesPerMap, 0);
  if (json["rows"].is_present()) {
    for (const char* key : {"width", "height", "terrain"}) {
      if (json[key].is_present()) json[key].fail("a map with rows takes this from them; remove it");
    }
    read_rows(json["rows"], rules, map);
  } else {
    make_terrain(json, rules, map, recipe);
  }
  read_sites(json, rules, seats, map, recipe);
  read_lairs(json["lairs"], rules, seats, map, recipe);
  if (recipe.games_per_map != 0 && recipe.weights.empty() && recipe.lair_counts.empty()) {
    json["games_per_map"].fail(
        "this map is all drawn, so it would never change; give it a width, "
        "a height and terrain in place of rows");
  }
  return map;
}

}  // namespace lockstep::four_x
