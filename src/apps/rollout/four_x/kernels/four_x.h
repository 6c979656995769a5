// The 4X game, behind the interface that any game has. docs/rollout-rules.md has its rules.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_FOUR_X_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_FOUR_X_H

#include "apps/rollout/four_x/kernels/conquest.h"
#include "apps/rollout/four_x/kernels/economy.h"
#include "apps/rollout/four_x/kernels/movement.h"
#include "apps/rollout/four_x/kernels/planes.h"

DIALECT_BEGIN

FUNCTION void reseed(Match match, u64 seed) {
  for (u32 seat = 0u; seat < rule(match, kSeatCount); ++seat) {
    set_wide(player_at(match, seat), kPlayerRandom, draw_at(seed, u64(seat)));
  }
}

FUNCTION u32 legal_actions(Match match, u32 seat) {
  const Words player = player_at(match, seat);
  if (get(match.state, kTurnWord) % rule(match, kRuleDecisionTurns) != 0u ||
      get(player, kPlayerCities) == 0u) {
    return 0u;
  }
  const u32 units = get(player, kPlayerUnits);
  return (u32(get(match.state, kFreeSitesWord) != 0u) << kStanceExpand) | (1u << kStanceDevelop) |
         (u32(units < rule(match, kRuleMaxUnits)) << kStanceArm) |
         (u32(units > get(player, kPlayerFounders)) << kStanceAttack);
}

FUNCTION u32 scripted_action(Match match, u32 seat, u32 legal) {
  const Words player = player_at(match, seat);
  const u32 faction = faction_of(player);
  const u32 bits = u32(draw_at(get_wide(player, kPlayerRandom), 0ul) >> 32);
  use_draws(player, 1u);

  const u32 decision = get(match.state, kTurnWord) / rule(match, kRuleDecisionTurns);
  if (decision < cached_constant(match, faction, kOpeningSize)) {
    const u32 planned = far_constant(match, cached_constant(match, faction, kOpeningAt) + decision);
    if (has(legal, 1u << planned)) return planned;
  }
  u32 total = 0u;
  for (u32 stance = 0u; stance < kStanceCount; ++stance) {
    total += cached_constant(match, faction, stance) * ((legal >> stance) & 1u);
  }
  const u32 drawn = scale_below(bits, total);
  u32 chosen = kStanceDevelop;
  u32 passed = 0u;
  for (u32 stance = 0u; stance < kStanceCount; ++stance) {
    const u32 weight = cached_constant(match, faction, stance) * ((legal >> stance) & 1u);
    if (drawn >= passed && drawn < passed + weight) chosen = stance;
    passed += weight;
  }
  return chosen;
}

FUNCTION void take_action(Match match, u32 seat, u32 action) {
  set(player_at(match, seat), kPlayerStance, action);
}

FUNCTION u32 items_in_pass(Match match, u32 pass) {
  if (pass == kCitiesPass) return site_count(match);
  if (pass == kFaunaPass && get(work_of(match), kWorkNearLairs) == 0u) return 0u;
  if (pass == kStrikePass && get(work_of(match), kWorkFights) == 0u) return 0u;
  return is_unit_pass(pass) ? unit_count(match) : 1u;
}

FUNCTION void play_pass(Match match, u32 pass, u32 item) {
  if (pass == kCitiesPass) run_site(match, item);
  if (pass == kEconomyPass) run_economy(match);
  if (pass == kRoutePass) route_unit(match, item);
  if (pass == kMarchPass) march_unit(match, item);
  if (pass == kFaunaPass) encounter_fauna(match, item);
  if (pass == kBurialPass) end_fauna_phase(match);
  if (pass == kAimPass) aim_unit(match, item);
  if (pass == kStrikePass) strike(match, item);
  if (pass == kCasualtiesPass) end_combat_phase(match);
  if (pass == kRecoveryPass) recover(match, item);
  if (pass == kConquestPass) run_conquest(match);
}

DIALECT_END

#endif
