// Combat and fauna over arrays, by the same functions as within a game.

#include <algorithm>

#include "apps/rollout/four_x/on_host.h"
// After the host's adapter.
#include "apps/rollout/four_x/kernels/array_items.h"
#include "generated/rollout_kernels.h"
#include "runtime/choice/host_call.h"
#include "runtime/cpu/parallel.h"

namespace lockstep::four_x {
namespace {

using kernels::OverArrayArgs;
using kernels::u32x4;

constexpr u32 kMostStrength = 100'000;
constexpr std::size_t kMostItems = std::size_t{1} << 28;
constexpr u32 kItemsPerTask = 4096;

void check_count(const char* call, std::size_t count) {
  if (count > kMostItems) {
    throw_error(ErrorKind::Capacity, "{}: {} items are more than the {} that one call takes", call,
                count, kMostItems);
  }
}

void check_within(const char* what, std::size_t index, u32 value, u32 least, u32 most) {
  if (value < least || value > most) {
    throw_error(ErrorKind::InvalidArgument, "item {}: its {} must be from {} to {}, not {}", index,
                what, least, most, value);
  }
}

u32x4 pack(const Fighter& fighter, std::size_t index, u32 least_health, u32 most_health,
           u32 extra) {
  check_within("strength", index, fighter.strength, 0, kMostStrength);
  check_within("health", index, fighter.health, least_health, most_health);
  return {fighter.strength, fighter.health, fighter.keywords, extra};
}

template <void (*resolve_item)(OverArrayArgs, u32), class Result>
std::vector<Result> resolve_all(const Device& device, const Scenario& scenario,
                                const runtime::Kernel<OverArrayArgs>& kernel,
                                const std::vector<u32x4>& items, std::size_t count) {
  const std::span constants(constants_of(scenario));
  std::vector<Result> results(count);
  const auto size = static_cast<double>(count);
  runtime::run_host_call(
      device, kernel.name, {.one_core_seconds = size * 20e-9, .bytes_up = size * 64},
      [&](runtime::Context&) {
        const OverArrayArgs args{kernels::ConstU32Ptr(reinterpret_cast<u64>(constants.data())),
                                 kernels::ConstU32x4Ptr(reinterpret_cast<u64>(items.data())),
                                 kernels::U32Ptr(reinterpret_cast<u64>(results.data())),
                                 static_cast<u32>(count)};
        runtime::parallel_for_ranges(args.count, kItemsPerTask,
                                     [&](std::size_t begin, std::size_t end) {
                                       for (std::size_t item = begin; item < end; ++item)
                                         resolve_item(args, u32(item));
                                     });
      },
      [&](runtime::Recorder& recorder) {
        recorder.stage(kernel.name);
        const runtime::Region output = recorder.scratch(count * sizeof(Result));
        recorder.launch(kernel, runtime::Grid::covering(count, kernels::kGroupSize),
                        {.constants = recorder.upload(std::as_bytes(constants)),
                         .items = recorder.upload(std::as_bytes(std::span(items))),
                         .results = output,
                         .count = static_cast<u32>(count)});
        recorder.download(output, std::as_writable_bytes(std::span(results)));
        recorder.run();
      });
  return results;
}

}  // namespace

u32 keyword_bit(std::string_view name) {
  const Names& names = keyword_names();
  const auto keyword = std::ranges::find(names, name);
  if (keyword == names.end()) {
    throw_error(ErrorKind::InvalidArgument, "{}", describe_unknown("keyword", name, names));
  }
  return u32{1} << (keyword - names.begin());
}

std::vector<CombatResult> combat_resolve(const Device& device, const Scenario& scenario,
                                         std::span<const Combat> combats) {
  check_count("combat_resolve", combats.size());
  const Rules& rules = Access::setup(scenario).rules;
  std::vector<u32x4> items;
  items.reserve(3 * combats.size());
  for (std::size_t i = 0; i < combats.size(); ++i) {
    const Combat combat = combats[i];  // A copy, so that what is checked is what is used.
    check_within("terrain defence", i, combat.terrain_defense, 0, kMostStrength);
    const u32 defender_health =
        rules[combat.against_city ? kernels::kRuleCityHealth : kernels::kRuleUnitHealth];
    items.push_back(pack(combat.attacker, i, 1, rules[kernels::kRuleUnitHealth], combat.flankers));
    items.push_back(
        pack(combat.defender, i, !combat.against_city, defender_health, combat.fortified_turns));
    items.emplace_back(static_cast<u32>(combat.draw), static_cast<u32>(combat.draw >> 32),
                       combat.terrain_defense, combat.attacker_moved + 2 * combat.against_city);
  }
  return resolve_all<kernels::resolve_combat_item, CombatResult>(
      device, scenario, kernels::combat_resolve, items, combats.size());
}

Encounters fauna_encounter(const Device& device, const Scenario& scenario,
                           std::span<const Wanderer> units, u64 random) {
  check_count("fauna_encounter", units.size());
  const Setup& setup = Access::setup(scenario);
  const kernels::Match rules_only{
      {}, kernels::ConstU32Ptr(reinterpret_cast<u64>(constants_of(scenario).data()))};
  std::vector<u32x4> items;
  items.reserve(2 * units.size());
  for (std::size_t i = 0; i < units.size(); ++i) {
    const Wanderer unit = units[i];
    check_within("column", i, unit.column, 0, setup.map.width - 1);
    check_within("row", i, unit.row, 0, setup.map.height - 1);
    const u32 hex = hex_of(setup.map, {unit.column, unit.row});
    items.push_back(pack(unit.fighter, i, 1, setup.rules[kernels::kRuleUnitHealth], hex));
    items.emplace_back(static_cast<u32>(random), static_cast<u32>(random >> 32), 0, 0);
    random = kernels::skip_draws(
        random, lairs_near(rules_only, rule(rules_only, kernels::kFirstMapAt), hex));
  }
  Encounters result{resolve_all<kernels::resolve_encounter_item, u32>(
                        device, scenario, kernels::fauna_encounter, items, units.size()),
                    {},
                    random};
  for (const u32 health : result.health) result.killed.push_back(health == 0);
  return result;
}

}  // namespace lockstep::four_x
