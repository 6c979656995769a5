// The 4X game: whole games, steps, search, and its rules on arrays.
#include "lockstep/rollout.h"
#include "selftest/check.h"
#include "selftest/inputs.h"

namespace lockstep::cli::selftest {
namespace {

constexpr std::size_t kGames = 35;
constexpr std::uint64_t kSeed = 8;

// Crowded, rich and short, so that units with every keyword are soon fighting.
constexpr std::string_view kScenario = R"({
  "players": ["hill", "marsh", "hill"],
  "map": {"width": 15, "height": 11, "seed": 3, "site_spacing": 4, "lairs": {"den": 5},
          "terrain": {"field": 6, "wood": 2, "lake": 1}},
  "rules": {
    "game": {"turn_limit": 40, "decision_turns": 4, "max_units": 7, "max_founders": 1,
             "max_stock": 9999},
    "economy": {"starting_gold": 70, "gold_per_citizen": 2, "science_per_citizen": 2,
                "culture_per_city": 2, "wealth_percent": 5, "production_percent": 3},
    "technologies": {"cost": 6, "cost_step": 7, "most": 9, "unit_strength": 1},
    "civics": {"cost": 7, "cost_step": 9, "most": 5, "city_strength": 1},
    "cities": {"health": 50, "repair": 2, "strength": 12, "strength_per_citizen": 1,
               "captured_health": 30, "max_population": 7, "food_per_citizen": 2,
               "production_per_citizen": 13, "growth_base": 9, "growth_step": 4},
    "movement": {"sight": 3, "guard_radius": 4},
    "combat": {"curve": "exponential", "base_damage": 31, "scale": 23, "spread_percent": 25,
               "health": 100, "fortify": 2, "fortify_turns": 3, "flank": 3, "max_flankers": 2,
               "wounds": 9, "home_healing": 11, "field_healing": 4},
    "score": {"city": 9, "citizen": 2, "building": 3, "technology": 5, "civic": 4},
    "keywords": {"ranged_reach": 2, "poison_turns": 2, "poison_damage": 7, "armored": 4,
                 "life_drain_percent": 40, "siege": 12, "regeneration": 9, "healer": 8,
                 "stealth_percent": 30, "charge": 5, "brace": 7},
    "units": {
      "pioneer": {"attack": 0, "defense": 3, "moves": 2, "cost": 40, "keywords": ["founder"]},
      "guard": {"attack": 13, "defense": 15, "moves": 2, "cost": 25, "upkeep": 1,
                "keywords": ["brace", "first_strike", "armored", "healer"]},
      "slinger": {"attack": 11, "defense": 7, "moves": 2, "cost": 30, "upkeep": 1,
                  "keywords": ["ranged", "siege", "stealth", "pathfinder"]},
      "boar": {"attack": 21, "defense": 11, "moves": 3, "cost": 35, "upkeep": 2,
               "keywords": ["charge", "trample", "berserk", "regeneration"]},
      "wasp": {"attack": 17, "defense": 9, "moves": 4, "cost": 35, "technologies": 1,
               "keywords": ["flying", "poison", "life_drain"]}},
    "starting_units": ["guard", "pioneer"],
    "build_order": ["mill", "tower"],
    "buildings": {"mill": {"cost": 30, "food": 3, "production": 2, "gold": 2},
                  "tower": {"cost": 45, "upkeep": 1, "science": 3, "culture": 2, "defense": 3}},
    "terrain": {"field": {"symbol": ".", "move_cost": 1, "food": 2},
                "wood": {"symbol": "w", "move_cost": 2, "defense": 4, "production": 1},
                "lake": {"symbol": "~", "move_cost": 0, "food": 1, "gold": 1}},
    "lairs": {"den": {"strength": 14, "chance_per_thousand": 300, "range": 2}},
    "factions": {
      "hill": {"aggression": 8, "expansion": 4, "production": 2, "wealth": 3,
               "opening": ["expand"], "army": ["pioneer", "boar", "slinger", "guard"]},
      "marsh": {"aggression": 9, "expansion": 3, "production": 3, "wealth": 2,
                "opening": ["arm"], "army": ["wasp", "pioneer", "boar", "wasp"]}}}})";

void add_outcomes(Answer& answer, const Outcomes& outcomes, const std::string& when) {
  answer.add("winners " + when, outcomes.winners);
  answer.add("endings " + when, outcomes.endings);
  answer.add("turns " + when, outcomes.turns);
  answer.add("scores " + when, outcomes.scores);
  answer.add("legal actions " + when, outcomes.legal_actions);
}

// In their saved form, since the layout of a state's words may change between releases.
void add_states(Answer& answer, const Scenario& scenario, const Futures& futures) {
  const std::vector<std::uint32_t> states = futures.states();
  const std::size_t words = scenario.game().shape().state_words;
  for (std::size_t game = 0; game < futures.size(); ++game) {
    answer.add("saved state " + std::to_string(game),
               scenario.save_state(std::span(states).subspan(game * words, words)));
  }
}

void whole_games(const Device& device, Answer& answer) {
  const Scenario scenario = Scenario::parse(kScenario);
  Futures futures = scenario.start(device, kSeed, 5, kGames);
  add_outcomes(answer, advance_n_futures(futures, 40), "at the end");
  add_states(answer, scenario, futures);

  const Tally tally = tally_games(device, scenario, kSeed, 100, 7);
  answer.add("wins by domination", tally.domination_wins);
  answer.add("wins by score", tally.score_wins);
  answer.add_unpinned("replay", replay_page(device, scenario, kSeed, 1));
}

void steps(const Device& device, Answer& answer) {
  const Scenario scenario = Scenario::parse(kScenario);
  const std::uint32_t sources[] = {2, 0, 0, 1, 2};
  const std::uint64_t seeds[] = {1, 2, 3, 4, 5};
  Futures futures = scenario.start(device, kSeed, 0, 3).clone(sources, seeds);
  Random random(kSeed);
  Outcomes outcomes = futures.outcomes();
  for (int step = 0; step < 3; ++step) {
    std::vector<std::uint32_t> actions = outcomes.legal_actions;
    for (std::uint32_t& action : actions) {
      const std::uint32_t wish = random.below(kStanceNames.size());
      action = (action >> wish & 1) != 0 ? wish : kScripted;
    }
    outcomes = futures.step(actions, scenario.decision_turns());
    add_outcomes(answer, outcomes, "after step " + std::to_string(step));
  }

  Buffer<std::uint32_t> winners(device, futures.size());
  Buffer<std::uint32_t> scores(device, outcomes.scores.size());
  Batch batch(device);
  advance_n_futures(batch, futures, 3, winners, scores);
  batch.run();
  answer.add("winners after a batch", winners.read());
  answer.add("scores after a batch", scores.read());
  add_states(answer, scenario, futures);
}

void tree_search(const Device& device, Answer& answer) {
  Futures futures = Scenario::parse(kScenario).start(device, kSeed, 0, 2);
  advance_n_futures(futures, 16);
  std::vector<std::uint32_t> numbers;
  for (const auto& ranking : search(futures, 1, {.rollouts = 33, .leaves_per_batch = 12})) {
    for (const ActionValue& value : ranking) {
      numbers.insert(numbers.end(), {value.action, value.rollouts, value.wins, value.draws});
    }
  }
  answer.add("action, rollouts, wins and draws", numbers);
}

void maps_and_planes(const Device& device, Answer& answer) {
  const Scenario scenario = Scenario::parse(kScenario, {{"map.games_per_map", 2}});
  Futures futures = scenario.start(device, kSeed, 1, 5);
  advance_n_futures(futures, 9);
  add_outcomes(answer, futures.step_to_choice({}), "at the next choice");
  add_states(answer, scenario, futures);
  Buffer<std::uint8_t> planes(device, futures.size() * scenario.game().shape().observation_size);
  futures.observe(planes, 1);
  answer.add("planes", planes.read());
}

Fighter draw_fighter(Random& random) {
  Fighter fighter{.strength = 1 + random.below(60), .health = 1 + random.below(50)};
  for (const char* keyword : {"ranged", "first_strike", "armored", "brace", "charge", "siege",
                              "trample", "berserk", "life_drain", "stealth"}) {
    if (random.below(4) == 0) fighter.keywords |= keyword_bit(keyword);
  }
  return fighter;
}

void rules_on_arrays(const Device& device, Answer& answer) {
  const Scenario scenario = Scenario::parse(kScenario);
  Random random(kSeed);
  std::vector<Combat> combats(1031);
  for (Combat& combat : combats) {
    // Unlike a call's arguments, these are evaluated in order.
    combat = {draw_fighter(random), draw_fighter(random), random.below(6),      random.below(4),
              random.below(4),      random.below(2) == 0, random.below(5) == 0, random.next()};
  }
  std::vector<std::uint32_t> blows;
  for (const CombatResult& result : combat_resolve(device, scenario, combats)) {
    blows.insert(blows.end(),
                 {result.to_defender, result.to_attacker, result.drained, result.trampled});
  }
  answer.add("combats", blows);

  std::vector<Wanderer> units(515);
  for (Wanderer& unit : units) unit = {random.below(15), random.below(11), draw_fighter(random)};
  const Encounters encounters = fauna_encounter(device, scenario, units, kSeed);
  answer.add("health after encounters", encounters.health);
  answer.add("killed in encounters", encounters.killed);
  answer.add_number("random state after encounters", encounters.random);
}

}  // namespace

std::vector<Check> rollout_checks() {
  return {{"rollout: whole games", whole_games, 0xfc172dbcf118c062},
          {"rollout: clones and steps", steps, 0x8d9b466290f17a1c, true},
          {"rollout: maps and planes", maps_and_planes, 0xe31ecd27e5434c7b},
          {"rollout: tree search", tree_search, 0xa5230bdfaa31fae5},
          {"rollout: combat and fauna", rules_on_arrays, 0x28b499b8e40650a3}};
}

}  // namespace lockstep::cli::selftest
