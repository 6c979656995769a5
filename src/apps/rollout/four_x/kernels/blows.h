// The damage of one attack, in fixed point: strengths in tenths, and factors in units of 2^-16.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_BLOWS_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_BLOWS_H

#include "apps/rollout/four_x/kernels/board.h"

DIALECT_BEGIN

const u32 kFactorOne = 65536u;
const u32 kMostDamage = 100000u;
// The strength ratio is clamped to this.
const u32 kWidestRatio = 16u;

struct Combatant {
  u32 strength;
  u32 health;
  u32 keywords;
};

struct Clash {
  Combatant attacker;
  Combatant defender;
  u32 terrain_defense;
  u32 fortified_turns;
  u32 flankers;
  bool attacker_moved;
  bool against_city;
  u64 draw;
};

struct Blows {
  u32 to_defender;
  u32 to_attacker;
  u32 drained;
  u32 trampled;
};

FUNCTION u32 damage_factor(Match match, u32 own, u32 other) {
  if (rule(match, kRuleCurve) == kExponentialCurve) {
    return far_constant(
        match, kCurveAt + min(reduced(own + kWidestDifference, other), 2u * kWidestDifference));
  }
  const u32 weaker = min(own, other);
  const u32 stronger = min(max(own, other), kWidestRatio * weaker);
  const u64 base = u64(stronger + 3u * weaker) * u64(kFactorOne / 4u) / u64(weaker);
  const u64 square = (base * base) >> 16;
  const u32 factor = (u32((square * square) >> 16) + kFactorOne) / 2u;
  return own >= other ? factor : 0xFFFFFFFFu / factor;
}

// The damage that strength `own` deals to `other`. It is at least 1, whatever the target's armour.
FUNCTION u32 blow(Match match, u32 own, u32 other, u32 other_keywords, u32 random_bits) {
  const u32 spread = rule(match, kRuleSpread);
  const u32 percent = 100u - spread + scale_below(random_bits, 2u * spread + 1u);
  const u64 scaled =
      u64(rule(match, kRuleBaseDamage) * percent) * u64(damage_factor(match, own, other));
  const u32 damage = (u32(min(scaled >> 16, 100ul * u64(kMostDamage))) + 50u) / 100u;
  return max(reduced(damage, has(other_keywords, kArmored) ? rule(match, kRuleArmor) : 0u), 1u);
}

// Strength in tenths, after bonuses and the penalty for wounds. It is at least 10.
FUNCTION u32 fighting_strength(Match match, Combatant fighter, u32 bonus, bool feels_wounds) {
  const u32 full = rule(match, kRuleUnitHealth);
  const u32 lost = feels_wounds && !has(fighter.keywords, kBerserk) ? full - fighter.health : 0u;
  return max(
      reduced(10u * (fighter.strength + bonus), 10u * rule(match, kRuleWounds) * lost / full), 10u);
}

FUNCTION Blows resolve(Match match, Clash clash) {
  const u32 attacking = clash.attacker.keywords;
  const u32 defending = clash.defender.keywords;
  const bool braced = has(defending, kBrace) && has(attacking, kCharge);
  const bool charges = has(attacking, kCharge) && clash.attacker_moved && !braced;
  const u32 attack = fighting_strength(
      match, clash.attacker,
      min(clash.flankers, rule(match, kRuleMaxFlankers)) * rule(match, kRuleFlank) +
          (charges ? rule(match, kRuleCharge) : 0u) +
          (clash.against_city && has(attacking, kSiege) ? rule(match, kRuleSiege) : 0u),
      true);
  const u32 defense = fighting_strength(
      match, clash.defender,
      min(clash.fortified_turns, rule(match, kRuleFortifyTurns)) * rule(match, kRuleFortify) +
          (has(defending, kFlying) ? 0u : clash.terrain_defense) +
          (braced ? rule(match, kRuleBrace) : 0u),
      !clash.against_city);

  const bool answers = !has(attacking, kRanged) && !has(defending, kFounder);
  const u32 strike = blow(match, attack, defense, defending, u32(clash.draw >> 32));
  const u32 answer = answers ? blow(match, defense, attack, attacking, u32(clash.draw)) : 0u;
  Blows blows;
  blows.to_defender = strike;
  blows.to_attacker = answer;
  // After a first strike, the counterattack is scaled by the fraction of health that remains.
  if (has(attacking, kFirstStrike) && !has(defending, kFirstStrike)) {
    blows.to_attacker =
        answer * reduced(clash.defender.health, strike) / max(clash.defender.health, 1u);
  } else if (has(defending, kFirstStrike) && !has(attacking, kFirstStrike)) {
    blows.to_defender = strike * reduced(clash.attacker.health, answer) / clash.attacker.health;
  }

  const u32 taken = min(blows.to_defender, clash.defender.health);
  const bool on_unit = !clash.against_city;
  blows.drained =
      on_unit && has(attacking, kLifeDrain) ? taken * rule(match, kRuleDrainPercent) / 100u : 0u;
  blows.trampled = on_unit && has(attacking, kTrample) ? blows.to_defender - taken : 0u;
  return blows;
}

DIALECT_END

#endif
