// A program that names the 4X game's types and functions without `four_x` keeps working.
#include <gtest/gtest.h>

#include <type_traits>

#include "lockstep/rollout.h"

namespace {

namespace four_x = lockstep::four_x;

static_assert(std::is_same_v<lockstep::Combat, four_x::Combat>);
static_assert(std::is_same_v<lockstep::CombatResult, four_x::CombatResult>);
static_assert(std::is_same_v<lockstep::Encounters, four_x::Encounters>);
static_assert(std::is_same_v<lockstep::Fighter, four_x::Fighter>);
static_assert(std::is_same_v<lockstep::Interval, four_x::Interval>);
static_assert(std::is_same_v<lockstep::Overrides, four_x::Overrides>);
static_assert(std::is_same_v<lockstep::Scenario, four_x::Scenario>);
static_assert(std::is_same_v<lockstep::Tally, four_x::Tally>);
static_assert(std::is_same_v<lockstep::Wanderer, four_x::Wanderer>);

TEST(RolloutNames, TheReleasedOnesAreTheSameFunctionsAndConstants) {
  EXPECT_EQ(&lockstep::combat_resolve, &four_x::combat_resolve);
  EXPECT_EQ(&lockstep::fauna_encounter, &four_x::fauna_encounter);
  EXPECT_EQ(&lockstep::keyword_bit, &four_x::keyword_bit);
  EXPECT_EQ(&lockstep::replay_page, &four_x::replay_page);
  EXPECT_EQ(&lockstep::tally_games, &four_x::tally_games);
  EXPECT_EQ(&lockstep::wilson_interval, &four_x::wilson_interval);
  EXPECT_EQ(&lockstep::kStanceNames, &four_x::kStanceNames);
  EXPECT_EQ(&lockstep::kStandingNames, &four_x::kStandingNames);
}

TEST(RolloutNames, BothNamespacesMayBeOpenAtOnce) {
  using namespace lockstep;
  using namespace lockstep::four_x;
  const Fighter fighter{.keywords = keyword_bit("first_strike")};
  EXPECT_NE(fighter.keywords, 0u);
}

}  // namespace
