// Turns a scenario into the one array that all its games share.
#include <algorithm>
#include <cmath>

#include "apps/rollout/four_x/on_host.h"

extern const lockstep::GameCode lockstep_four_x;

namespace lockstep::four_x {
namespace {

using namespace kernels;
using Constants = std::vector<u32>;

u32 size_of(const auto& list) { return static_cast<u32>(list.size()); }
u32 padded(u32 count) { return static_cast<u32>(runtime::round_up(count, kSearchWidth)); }

// Returns where it starts.
u32 append(Constants& constants, const std::vector<u32>& words) {
  constants.insert(constants.end(), words.begin(), words.end());
  return size_of(constants) - size_of(words);
}

void put(Constants& constants, u32 first, std::initializer_list<u32> words) {
  std::ranges::copy(words, &constants[first]);
}

// By its series, since the last bit of libm's `exp` depends on the CPU.
double exponential(double x) {
  double sum = 1;
  double term = 1;
  for (int n = 1; n < 64; ++n) sum += term *= std::abs(x) / n;
  return x < 0 ? 1 / sum : sum;
}

u32 whole_root(u32 value) {
  u32 root = 0;
  while ((root + 1) * (root + 1) <= value) ++root;
  return root;
}

void add_curves(const Rules& rules, Constants& constants) {
  for (u32 n = 0; n < kMaxCitizens; ++n) {
    constants[kGrowthAt + n + 1] =
        rules[kRuleGrowthBase] + rules[kRuleGrowthStep] * n + whole_root(n * n * n);
  }
  for (u32 i = 0; i <= 2 * kWidestDifference; ++i) {
    const double tenths = static_cast<double>(i) - kWidestDifference;
    const double factor = exponential(tenths / (10 * rules[kRuleCurveScale]));
    constants[kCurveAt + i] = static_cast<u32>(std::llround(kFactorOne * factor));
  }
}

void add_kinds(const Setup& setup, Constants& constants) {
  const Rules& rules = setup.rules;
  for (u32 i = 0; i < size_of(rules.units.kinds); ++i) {
    const UnitType& type = rules.units[i];
    put(constants, kUnitTypesAt + i * kTypeWords,
        {type.attack, type.defense, type.moves, type.cost, type.upkeep, type.technologies,
         type.keywords, has(type.keywords, kRanged) ? rules[kRuleRange] : 1});
  }

  u32 row = kBuildingsAt;
  for (const Building& building : rules.buildings.kinds) {
    constants[row + kNextBuildingCost] = building.cost;
    put(constants, row + kBuiltWords,
        {building.yields.food, building.yields.production, building.yields.gold, building.science,
         building.culture, building.defense, building.upkeep});
    for (u32 word = row; word < row + kNextBuildingCost; ++word) {
      constants[word + kBuiltWords] += constants[word];
    }
    row += kBuiltWords;
  }
  constants[row + kNextBuildingCost] = kNothingToBuild;

  for (u32 player = 0; player < size_of(setup.factions); ++player) {
    const Faction& faction = rules.factions[setup.factions[player]];
    const u32 first = kFactionsAt + player * kFactionWords;
    std::ranges::copy(faction.weights, &constants[first]);
    put(constants, first + kArmySize,
        {size_of(faction.army), append(constants, faction.army), size_of(faction.opening),
         append(constants, faction.opening)});
  }
  for (u32 tier = 0; tier < size_of(rules.lairs.kinds); ++tier) {
    put(constants, kTiersAt + tier * kTierWords,
        {rules.lairs[tier].strength, rules.lairs[tier].chance});
  }
}

void add_site_yields(const Setup& setup, Constants& constants) {
  constants[kSitesAt] = size_of(constants);
  for (const Place site : setup.map.sites) {
    Yields sum{};
    for_each_within(setup.map, site, 1, [&](Place place) {
      const Yields& yields = setup.rules.terrain[setup.map.terrain_at(place)].yields;
      sum = {sum.food + yields.food, sum.production + yields.production, sum.gold + yields.gold};
    });
    append(constants, {sum.food, sum.production, sum.gold});
  }
}

// Tiles lie as hexes do, in a parallelogram with a border. The lairs that reach each are in
// compressed sparse rows.
void add_tiles(const Setup& setup, Constants& constants) {
  const Map& map = setup.map;
  const u32 stride = constants[kMapStride] = map.width + map.height / 2 + 2;
  const auto index_of = [&](Place place) {
    const u32 hex = hex_of(map, place);
    return hex_r(hex) * stride + hex_q(hex);
  };
  for (u32 direction = 0; direction < 6; ++direction) {
    constexpr u32 kFrom = kHexRow + 1;
    const u32 to = hex_neighbour(kFrom, direction);
    put(constants, kStepsAt + direction * kStepWords,
        {to - kFrom, (hex_r(to) - 1) * stride + hex_q(to) - 1});
  }
  std::vector<u32> tiles(std::size_t{stride} * (map.height + 2));
  for_each_place(map, [&](Place place) {
    const Terrain& terrain = setup.rules.terrain[map.terrain_at(place)];
    const auto province = std::ranges::min_element(
        map.sites, {}, [&](Place site) { return distance(map, place, site); });
    tiles[index_of(place)] = terrain.cost | kTileOnMap | (terrain.cost != 0 ? kTilePassable : 0) |
                             terrain.defense << kTileDefenseShift |
                             static_cast<u32>(province - map.sites.begin()) << kTileProvinceShift;
  });

  std::vector<std::vector<u32>> tiers(tiles.size());
  for (const Lair& lair : map.lairs) {
    for_each_within(map, lair.place, setup.rules.lairs[lair.tier].range, [&](Place place) {
      tiers[index_of(place)].push_back(lair.tier);
      tiles[index_of(place)] |= kTileHasLairs;
    });
  }
  std::vector<u32> starts;
  starts.reserve(tiers.size() + 1);
  for (const std::vector<u32>& list : tiers) starts.push_back(append(constants, list));
  starts.push_back(size_of(constants));
  put(constants, kTilesAt, {append(constants, tiles), append(constants, starts)});
}

GameShape lay_out_state(const Setup& setup, Constants& constants) {
  const u32 seats = constants[kSeatCount] = size_of(setup.players);
  const u32 sites = constants[kSiteCount] = size_of(setup.map.sites);
  const u32 units = seats * setup.rules[kRuleMaxUnits];
  u32 end = kPlayersAt + seats * kPlayerWords;
  const auto place = [&](u32 word, u32 size) { constants[word] = std::exchange(end, end + size); };
  place(kSiteSpotsAt, padded(sites));
  place(kCitiesAt, sites * kCityWords);
  place(kUnitSpotsAt, padded(units));
  place(kUnitsAt, units * kUnitWords);
  place(kWorkAt, kWorkOrdersAt + sites);
  place(kUnitWorkAt, units * kWorkUnitWords);

  GameShape shape{.players = seats,
                  .actions = kStanceCount,
                  .max_turns = setup.rules[kRuleTurnLimit],
                  .state_words = constants[kWorkAt],
                  .work_words = end - constants[kWorkAt]};
  for (u32 pass = 0; pass < kPassCount; ++pass) {
    shape.pass_items.push_back(pass == kCitiesPass ? sites : is_unit_pass(pass) ? units : 1);
  }
  return shape;
}

}  // namespace

Game compile(const Setup& setup) {
  Constants constants(kFixedConstants);
  std::ranges::copy(setup.rules.numbers, constants.begin());
  add_curves(setup.rules, constants);
  add_kinds(setup, constants);
  add_site_yields(setup, constants);
  add_tiles(setup, constants);
  GameShape shape = lay_out_state(setup, constants);
  return {lockstep_four_x, std::move(shape), std::move(constants)};
}

}  // namespace lockstep::four_x
