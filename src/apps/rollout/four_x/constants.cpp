// Turns a scenario into the one array that all its games share.
#include <algorithm>
#include <cmath>

#include "apps/rollout/four_x/map_words.h"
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

// See kTrainingAt.
std::vector<u32> training_table(const Rules& rules, const std::vector<u32>& army,
                                u32 most_technologies) {
  std::vector<u32> table;
  for (u32 row = 0; row < 2 * (most_technologies + 1); ++row) {
    table.resize(table.size() + army.size());
    // Backwards, and round twice, so that each place gets the next type that suits.
    u32 next = kNoType;
    for (std::size_t step = 2 * army.size(); step-- != 0;) {
      const std::size_t place = step % army.size();
      const UnitType& type = rules.units[army[place]];
      if (has(type.keywords, kFounder) == (row % 2 == 1) && type.technologies <= row / 2)
        next = army[place];
      table[row * army.size() + place] = next;
    }
  }
  return table;
}

void add_kinds(const Setup& setup, Constants& constants) {
  const Rules& rules = setup.rules;
  for (u32 i = 0; i < size_of(rules.units.kinds); ++i) {
    const UnitType& type = rules.units[i];
    put(constants, kUnitTypesAt + i * kKindWords,
        {type.attack, type.defense, type.moves, type.cost, type.upkeep, type.technologies,
         type.keywords, has(type.keywords, kRanged) ? rules[kRuleRange] : 1});
  }

  u32 row = kBuildingsAt;
  for (const Building& building : rules.buildings.kinds) {
    constants[row + kNextBuildingCost] = building.cost;
    put(constants, row + kKindWords,
        {building.yields.food, building.yields.production, building.yields.gold, building.science,
         building.culture, building.defense, building.upkeep});
    for (u32 word = row; word < row + kNextBuildingCost; ++word) {
      constants[word + kKindWords] += constants[word];
    }
    row += kKindWords;
  }
  constants[row + kNextBuildingCost] = kNothingToBuild;

  for (u32 player = 0; player < size_of(setup.factions); ++player) {
    const Faction& faction = rules.factions[setup.factions[player]];
    const u32 first = kFactionsAt + player * kFactionWords;
    u32 technologies = 0;
    for (const u32 type : faction.army)
      technologies = max(technologies, rules.units[type].technologies);
    std::ranges::copy(faction.weights, &constants[first]);
    put(constants, first + kArmySize,
        {size_of(faction.army),
         append(constants, training_table(rules, faction.army, technologies)),
         size_of(faction.opening), append(constants, faction.opening), technologies});
  }
  for (u32 tier = 0; tier < size_of(rules.lairs.kinds); ++tier) {
    put(constants, kTiersAt + tier * kTierWords,
        {rules.lairs[tier].strength, rules.lairs[tier].chance});
  }
}

void describe_maps(const Map& map, Constants& constants) {
  const u32 stride = map_stride(map);
  const u32 tiles = stride * (map.height + 2);
  put(constants, kMapWidth,
      {map.width, map.height, stride, size_of(constants), tiles, 2 * tiles + 1});
  for (u32 direction = 0; direction < 6; ++direction) {
    constexpr u32 kFrom = kHexRow + 1;
    const u32 to = hex_neighbour(kFrom, direction);
    put(constants, kStepsAt + direction * kStepWords,
        {to - kFrom, (hex_r(to) - 1) * stride + hex_q(to) - 1});
  }
}

GameShape lay_out_state(const Setup& setup, Constants& constants) {
  const u32 seats = constants[kSeatCount] = size_of(setup.players);
  const u32 sites = setup.recipe.most_sites;
  const u32 units = seats * setup.rules[kRuleMaxUnits];
  u32 end = kPlayersAt + seats * kPlayerWords;
  const auto place = [&](u32 word, u32 size) { constants[word] = std::exchange(end, end + size); };
  place(kSiteSpotsAt, padded(sites));
  place(kCitiesAt, sites * kCityWords);
  place(kUnitSpotsAt, padded(units));
  place(kUnitsAt, units * kUnitWords);
  place(kWorkAt, kWorkSitesAt + sites);
  place(kUnitWorkAt, units * kWorkUnitWords);

  GameShape shape{.players = seats,
                  .actions = kStanceCount,
                  .max_turns = setup.rules[kRuleTurnLimit],
                  .state_words = constants[kWorkAt],
                  .work_words = end - constants[kWorkAt],
                  .observation_size = kPlaneCount * setup.map.height * setup.map.width,
                  .observation_items = setup.map.height};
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
  describe_maps(setup.map, constants);
  append(constants, map_words(setup.rules, setup.map));
  GameShape shape = lay_out_state(setup, constants);
  return {lockstep_four_x, std::move(shape), std::move(constants)};
}

}  // namespace lockstep::four_x
