#include "apps/rollout/four_x/map_maker.h"

#include <algorithm>
#include <numeric>

#include "apps/rollout/four_x/geometry.h"
#include "apps/rollout/kernels/splitmix.h"
#include "runtime/errors.h"

namespace lockstep::four_x {
namespace {

using kernels::draw_at;

constexpr u32 kPatchSide = 2;

// A stream for each use of the seed, so that changing one part of a map leaves the others.
enum Stream : u64 { kEdges, kPatches, kFirstLairTier };

u32 draw_below(u32 seed, u64 stream, u64 index, std::size_t bound) {
  const u64 bits = draw_at(draw_at(seed, stream), index);
  return kernels::scale_below(static_cast<u32>(bits >> 32), static_cast<u32>(bound));
}

u32 lattice_margin(u32 side, u32 spacing) { return (side - 1) % spacing / 2; }

// A flag for each tile.
std::vector<bool> reachable_from_sites(const Map& map, const Rules& rules) {
  std::vector<bool> reached(map.terrain.size());
  for (std::vector<Place> frontier = map.sites; !frontier.empty();) {
    const Place from = frontier.back();
    frontier.pop_back();
    for_each_within(map, from, 1, [&](Place to) {
      if (reached[to.row * map.width + to.column] || !is_passable(rules, map, to)) return;
      reached[to.row * map.width + to.column] = true;
      frontier.push_back(to);
    });
  }
  return reached;
}

}  // namespace

void scatter_terrain(Map& map, std::span<const u32> weights, u32 seed) {
  std::vector<u32> ends(weights.size());
  std::partial_sum(weights.begin(), weights.end(), ends.begin());
  map.terrain.resize(std::size_t{map.width} * map.height);
  for_each_place(map, [&](Place place) {
    const u32 nudge = draw_below(seed, kEdges, hex_of(map, place), 4);
    const u32 patch = (place.row + nudge / 2) / kPatchSide * kMaxMapSide +
                      (place.column + nudge % 2) / kPatchSide;
    const u32 drawn = draw_below(seed, kPatches, patch, ends.back());
    map.terrain_at(place) = static_cast<u32>(std::ranges::upper_bound(ends, drawn) - ends.begin());
  });
}

std::vector<Place> spread_starts(const Map& map, u32 seats) {
  const Place first{map.width / 5, map.height / 5};
  const Place last{map.width - 1 - first.column, map.height - 1 - first.row};
  const std::array<Place, 5> corners = {
      first, {last.column, first.row}, last, {first.column, last.row}, first};
  std::vector<Place> starts;
  for (u32 seat = 0; seat < seats; ++seat) {
    const u32 side = 4 * seat / seats;
    const u32 along = 4 * seat % seats;
    const auto between = [&](u32 from, u32 to) {
      return (from * (seats - along) + to * along) / seats;
    };
    starts.push_back({between(corners[side].column, corners[side + 1].column),
                      between(corners[side].row, corners[side + 1].row)});
  }
  return starts;
}

void add_sites(Map& map, const Rules& rules, u32 spacing) {
  const std::vector<bool> reached = reachable_from_sites(map, rules);
  const std::vector<Place> given = map.sites;
  for (u32 row = lattice_margin(map.height, spacing); row < map.height; row += spacing) {
    for (Place site{lattice_margin(map.width, spacing), row}; site.column < map.width;
         site.column += spacing) {
      const bool is_crowded = std::ranges::any_of(
          given, [&](Place other) { return 3 * distance(map, site, other) < 2 * spacing; });
      if (reached[row * map.width + site.column] && !is_crowded) map.sites.push_back(site);
    }
  }
}

bool add_lairs(Map& map, const Rules& rules, u32 seats, u32 tier, u32 count, u32 seed) {
  std::vector<Place> room;
  for_each_place(map, [&](Place place) {
    const bool threatens = std::ranges::any_of(std::span(map.sites).first(seats), [&](Place start) {
      return distance(map, place, start) <= rules.lairs[tier].range + 1;
    });
    if (is_passable(rules, map, place) && !threatens) room.push_back(place);
  });
  if (room.size() < count) return false;
  for (u32 lair = 0; lair < count; ++lair) {
    std::swap(room[lair],
              room[lair + draw_below(seed, kFirstLairTier + tier, lair, room.size() - lair)]);
    map.lairs.push_back({room[lair], tier});
  }
  return true;
}

void clear_around(Map& map, Place site, u32 terrain) {
  for_each_within(map, site, 1, [&](Place place) { map.terrain_at(place) = terrain; });
}

u32 lattice_size(const Map& map, u32 spacing) {
  const auto along = [=](u32 side) {
    return kernels::divide_up(side - lattice_margin(side, spacing), spacing);
  };
  return along(map.width) * along(map.height);
}

Map make_map(const Setup& setup, u32 seed) {
  const MapRecipe& recipe = setup.recipe;
  Map map = recipe.given;
  map.seed = seed;
  if (!recipe.weights.empty()) {
    scatter_terrain(map, recipe.weights, seed);
    for (const Place site : map.sites) clear_around(map, site, recipe.clearing);
    for (const Place place : recipe.cleared) {
      if (!is_passable(setup.rules, map, place)) map.terrain_at(place) = recipe.clearing;
    }
  }
  if (recipe.site_spacing != 0) add_sites(map, setup.rules, recipe.site_spacing);
  for (u32 tier = 0; tier < recipe.lair_counts.size(); ++tier) {
    const u32 count = recipe.lair_counts[tier];
    if (count == 0 || add_lairs(map, setup.rules, u32(setup.players.size()), tier, count, seed))
      continue;
    throw_error(ErrorKind::InvalidArgument,
                "map.lairs.{}: the map of seed {} has no room for {} lairs; ask for fewer",
                setup.rules.lairs.names[tier], seed, count);
  }
  return map;
}

}  // namespace lockstep::four_x
