#include "apps/rollout/four_x/map_words.h"

#include <algorithm>

#include "apps/rollout/four_x/geometry.h"
#include "apps/rollout/four_x/kernels/layout.h"

namespace lockstep::four_x {
namespace {

u32 tile_number(const Map& map, Place place) {
  const u32 hex = hex_of(map, place);
  return kernels::hex_r(hex) * map_stride(map) + kernels::hex_q(hex);
}

void write_tiles(const Rules& rules, const Map& map, std::vector<u32>& words) {
  using namespace kernels;
  std::vector<u32> sites;
  sites.reserve(map.sites.size());
  for (const Place site : map.sites) sites.push_back(hex_of(map, site));
  for_each_place(map, [&](Place place) {
    const Terrain& terrain = rules.terrain[map.terrain_at(place)];
    const u32 hex = hex_of(map, place);
    u32 nearest = ~u32{0};  // As `distance * kMaxSites + site`, so that a tie goes to the first.
    for (u32 site = 0; site < sites.size(); ++site) {
      nearest = std::min(nearest, hex_distance(hex, sites[site]) * kMaxSites + site);
    }
    words[tile_number(map, place)] =
        terrain.cost | kTileOnMap | (terrain.cost != 0 ? kTilePassable : 0) |
        terrain.defense << kTileDefenseShift | nearest % kMaxSites << kTileProvinceShift;
  });
}

void append_site_yields(const Rules& rules, const Map& map, std::vector<u32>& words) {
  for (const Place site : map.sites) {
    Yields sum{};
    for_each_within(map, site, 1, [&](Place place) {
      const Yields& yields = rules.terrain[map.terrain_at(place)].yields;
      sum = {sum.food + yields.food, sum.production + yields.production, sum.gold + yields.gold};
    });
    words.insert(words.end(), {sum.food, sum.production, sum.gold});
  }
}

// In compressed sparse rows.
void append_lairs(const Rules& rules, const Map& map, u32 tiles, std::vector<u32>& words) {
  std::vector<std::pair<u32, u32>> reached;  // A tile and a tier.
  for (const Lair& lair : map.lairs) {
    for_each_within(map, lair.place, rules.lairs[lair.tier].range,
                    [&](Place place) { reached.emplace_back(tile_number(map, place), lair.tier); });
  }
  std::ranges::stable_sort(reached, {}, &std::pair<u32, u32>::first);
  auto next = reached.begin();
  for (u32 tile = 0; tile <= tiles; ++tile) {
    words[tiles + tile] = static_cast<u32>(words.size());
    for (; next != reached.end() && next->first == tile; ++next) {
      words[tile] |= kernels::kTileHasLairs;
      words.push_back(next->second);
    }
  }
}

}  // namespace

std::vector<u32> map_words(const Rules& rules, const Map& map) {
  const u32 tiles = map_stride(map) * (map.height + 2);
  std::vector<u32> words(2 * tiles + 1);
  write_tiles(rules, map, words);
  append_site_yields(rules, map, words);
  append_lairs(rules, map, tiles, words);
  return words;
}

}  // namespace lockstep::four_x
