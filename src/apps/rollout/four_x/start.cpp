// Puts a scenario's games on a device, with the maps that they are played on.
#include <algorithm>

#include "apps/rollout/four_x/map_maker.h"
#include "apps/rollout/four_x/map_words.h"
#include "apps/rollout/four_x/on_host.h"
#include "runtime/access.h"
#include "runtime/cpu/parallel.h"
#include "runtime/cpu/thread_pool.h"

namespace lockstep::four_x {
namespace {

constexpr std::size_t kMostMapWords = std::size_t{1} << 28;
// Keeps the maps' seeds apart from the draws of games and of searches.
constexpr u64 kMapStream = 2;

u32 seed_of_map(const Setup& setup, u64 seed, u64 map) {
  const u64 stream = kernels::draw_at(kernels::draw_at(seed, kMapStream), setup.map.seed);
  return static_cast<u32>(kernels::draw_at(stream, map) >> 32);
}

std::vector<u32> opening_state(const Scenario& scenario, const Map& map, u32 rotation) {
  using namespace kernels;
  std::vector<u32> state = empty_state(scenario, map);
  const Match match = match_on(scenario, state);
  const u32 seats = rule(match, kSeatCount);
  for (u32 seat = 0; seat < seats; ++seat) {
    set(player_at(match, seat), kPlayerFaction, (seat + rotation) % seats);
    set(player_at(match, seat), kPlayerGold,
        min(rule(match, kRuleStartingGold), rule(match, kRuleMaxStock)));
    found_city(match, seat, seat);
  }
  for (const PlacedUnit& unit : Access::setup(scenario).units) {
    add_unit(match, unit.seat, unit.type, hex_of(map, unit.place));
  }
  return state;
}

using MadeMaps = std::vector<std::shared_ptr<const MadeMap>>;

// Maps, and a game whose constants hold them all.
struct Atlas {
  Game game;
  MadeMaps maps;
  std::vector<u32> starts;  // Of each map, among the constants.
};

void check_map_count(const Scenario& scenario, std::size_t maps) {
  const std::vector<u32>& own = constants_of(scenario);
  const std::size_t most = kMostMapWords / (own.size() - own[kernels::kFirstMapAt]);
  if (maps <= most) return;
  throw_error(
      ErrorKind::Capacity,
      "one batch holds {} of these maps, not {}; raise map.games_per_map, or start fewer games",
      most, maps);
}

// Makes those of the maps that are null.
Atlas make_atlas(const Device& device, const Scenario& scenario, std::span<const u32> seeds,
                 MadeMaps maps) {
  const Setup& setup = Access::setup(scenario);
  std::vector<std::exception_ptr> failures(seeds.size());
  runtime::Access::chooser(device).threads().run([&] {
    runtime::parallel_for_each(seeds.size(), [&](std::size_t i) {
      if (maps[i]) return;
      try {
        const Map map = make_map(setup, seeds[i]);
        maps[i] = std::make_shared<MadeMap>(MadeMap{map, map_words(setup.rules, map)});
      } catch (const Error&) {
        failures[i] = std::current_exception();  // So that the first is reported, not the quickest.
      }
    });
  });
  std::vector<u32> constants = constants_of(scenario);
  std::vector<u32> starts;
  starts.reserve(seeds.size());
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    if (failures[i]) std::rethrow_exception(failures[i]);
    starts.push_back(static_cast<u32>(constants.size()));
    constants.insert(constants.end(), maps[i]->words.begin(), maps[i]->words.end());
  }
  const Game& own = scenario.game();
  return {Game(rollout::Access::data(own).code, own.shape(), std::move(constants)), std::move(maps),
          std::move(starts)};
}

Atlas remake_atlas(const Device& device, const Scenario& scenario, std::span<const u32> seeds) {
  RecentMaps& recent = *Access::setup(scenario).recent;
  MadeMaps maps;
  std::unique_lock lock(recent.mutex);
  for (const u32 seed : seeds) maps.push_back(recent.maps[seed]);
  lock.unlock();
  Atlas atlas = make_atlas(device, scenario, seeds, std::move(maps));
  lock.lock();
  recent.maps.clear();
  for (std::size_t i = 0; i < seeds.size(); ++i) recent.maps[seeds[i]] = atlas.maps[i];
  return atlas;
}

Atlas atlas_of_games(const Device& device, const Scenario& scenario, u64 seed, u64 first_game,
                     std::size_t games) {
  const Setup& setup = Access::setup(scenario);
  const u32 games_per_map = scenario.games_per_map();
  if (games_per_map == 0) {
    return {scenario.game(),
            {std::make_shared<MadeMap>(MadeMap{setup.map, {}})},
            {constants_of(scenario)[kernels::kFirstMapAt]}};
  }
  const std::size_t maps = (first_game % games_per_map + games + games_per_map - 1) / games_per_map;
  check_map_count(scenario, maps);
  std::vector<u32> seeds(maps);
  for (std::size_t i = 0; i < maps; ++i) {
    seeds[i] = seed_of_map(setup, seed, first_game / games_per_map + i);
  }
  return make_atlas(device, scenario, seeds, MadeMaps(maps));
}

}  // namespace

std::vector<u32> empty_state(const Scenario& scenario, const Map& map) {
  using namespace kernels;
  std::vector<u32> state(scenario.game().shape().state_words);
  const Match match = match_on(scenario, state);
  const auto sites = static_cast<u32>(map.sites.size());
  for (u32 site = 0; site < sites; ++site) {
    set(site_spots(match), site, hex_of(map, map.sites[site]) | kFreeSite);
  }
  state[kFreeSitesWord] = state[kSiteCountWord] = sites;
  state[kMapSeedWord] = map.seed;
  state[kMapAtWord] = rule(match, kFirstMapAt);
  return state;
}

Map map_of(const Scenario& scenario, std::span<const u32> state) {
  const Setup& setup = Access::setup(scenario);
  return scenario.games_per_map() == 0 ? setup.map : make_map(setup, state[kernels::kMapSeedWord]);
}

Futures Scenario::start(const Device& device, u64 seed, u64 first_game, std::size_t games) const {
  if (games > kMaxFutures) {
    throw_error(ErrorKind::Capacity, "{} games are more than the {} that one batch holds", games,
                kMaxFutures);
  }
  const Atlas atlas = atlas_of_games(device, *this, seed, first_game, games);
  const u32 seats = game_.shape().players;
  const u64 per_map = games_per_map();
  // One opening for each map and rotation that is played.
  std::vector<u32> openings;
  std::vector<u32> sources(games);
  std::vector<u64> seeds(games);
  const auto map_number = [&](u64 i) {
    return per_map == 0 ? 0 : (first_game % per_map + i) / per_map;
  };
  for (std::size_t i = 0; i < games; ++i) {
    seeds[i] = rollout::seed_of_game(seed, first_game + i);
    if (i >= seats && map_number(i - seats) == map_number(i)) {
      sources[i] = sources[i - seats];
      continue;
    }
    std::vector<u32> state = opening_state(*this, atlas.maps[map_number(i)]->map,
                                           static_cast<u32>((first_game + i) % seats));
    state[kernels::kMapAtWord] = atlas.starts[map_number(i)];
    sources[i] = static_cast<u32>(openings.size() / state.size());
    openings.insert(openings.end(), state.begin(), state.end());
  }
  return Futures(device, atlas.game, openings).clone(sources, seeds);
}

Futures Scenario::resume(const Device& device, std::span<const u32> states) const {
  const std::size_t words = game_.shape().state_words;
  if (games_per_map() == 0 || states.size() % words != 0) return {device, game_, states};
  std::vector<u32> seeds;
  for (std::size_t first = 0; first < states.size(); first += words) {
    seeds.push_back(states[first + kernels::kMapSeedWord]);
  }
  std::ranges::sort(seeds);
  seeds.erase(std::unique(seeds.begin(), seeds.end()), seeds.end());
  check_map_count(*this, seeds.size());
  const Atlas atlas = remake_atlas(device, *this, seeds);
  std::vector<u32> placed(states.begin(), states.end());
  for (std::size_t first = 0; first < placed.size(); first += words) {
    const auto map = std::ranges::lower_bound(seeds, placed[first + kernels::kMapSeedWord]);
    placed[first + kernels::kMapAtWord] = atlas.starts[map - seeds.begin()];
  }
  return {device, atlas.game, placed};
}

}  // namespace lockstep::four_x
