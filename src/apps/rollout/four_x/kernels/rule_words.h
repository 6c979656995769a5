// Indices and bit flags for everything that the rules file names.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_RULE_WORDS_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_RULE_WORDS_H

#include "kernel/dialect.h"

DIALECT_BEGIN

// The numbers of the rules file. rules_reader.cpp names them, and docs/rollout-rules.md explains
// them.
const u32 kRuleTurnLimit = 0u;
const u32 kRuleDecisionTurns = 1u;
const u32 kRuleMaxUnits = 2u;
const u32 kRuleMaxFounders = 3u;
const u32 kRuleMaxStock = 4u;
const u32 kRuleStartingGold = 5u;
const u32 kRuleGoldPerCitizen = 6u;
const u32 kRuleSciencePerCitizen = 7u;
const u32 kRuleCulturePerCity = 8u;
const u32 kRuleWealthPercent = 9u;
const u32 kRuleProductionPercent = 10u;
const u32 kRuleTechnologyCost = 11u;
const u32 kRuleTechnologyCostStep = 12u;
const u32 kRuleMaxTechnologies = 13u;
const u32 kRuleTechnologyStrength = 14u;
const u32 kRuleCivicCost = 15u;
const u32 kRuleCivicCostStep = 16u;
const u32 kRuleMaxCivics = 17u;
const u32 kRuleCivicStrength = 18u;
const u32 kRuleCityHealth = 19u;
const u32 kRuleCityRepair = 20u;
const u32 kRuleCityStrength = 21u;
const u32 kRuleCitizenStrength = 22u;
const u32 kRuleCapturedHealth = 23u;
const u32 kRuleMaxPopulation = 24u;
const u32 kRuleFoodPerCitizen = 25u;
const u32 kRuleProductionPerCitizen = 26u;
const u32 kRuleGrowthBase = 27u;
const u32 kRuleGrowthStep = 28u;
const u32 kRuleSight = 29u;
const u32 kRuleGuardRadius = 30u;
const u32 kRuleCurve = 31u;
const u32 kRuleBaseDamage = 32u;
const u32 kRuleCurveScale = 33u;
const u32 kRuleSpread = 34u;
const u32 kRuleUnitHealth = 35u;
const u32 kRuleFortify = 36u;
const u32 kRuleFortifyTurns = 37u;
const u32 kRuleFlank = 38u;
const u32 kRuleMaxFlankers = 39u;
const u32 kRuleWounds = 40u;
const u32 kRuleHomeHealing = 41u;
const u32 kRuleFieldHealing = 42u;
const u32 kRuleCityScore = 43u;
const u32 kRuleCitizenScore = 44u;
const u32 kRuleBuildingScore = 45u;
const u32 kRuleTechnologyScore = 46u;
const u32 kRuleCivicScore = 47u;
const u32 kRuleRange = 48u;
const u32 kRulePoisonTurns = 49u;
const u32 kRulePoisonDamage = 50u;
const u32 kRuleDrainPercent = 51u;
const u32 kRuleArmor = 52u;
const u32 kRuleSiege = 53u;
const u32 kRuleRegeneration = 54u;
const u32 kRuleHealerHealing = 55u;
const u32 kRuleStealthPercent = 56u;
const u32 kRuleCharge = 57u;
const u32 kRuleBrace = 58u;
const u32 kRuleCount = 59u;

const u32 kExponentialCurve = 0u;  // Otherwise the curve is by ratio.

// Keywords, in the order of `lockstep::Keyword`.
const u32 kRanged = 1u << 0;
const u32 kFirstStrike = 1u << 1;
const u32 kPoison = 1u << 2;
const u32 kFlying = 1u << 3;
const u32 kTrample = 1u << 4;
const u32 kLifeDrain = 1u << 5;
const u32 kArmored = 1u << 6;
const u32 kSiege = 1u << 7;
const u32 kRegeneration = 1u << 8;
const u32 kHealer = 1u << 9;
const u32 kStealth = 1u << 10;
const u32 kCharge = 1u << 11;
const u32 kBrace = 1u << 12;
const u32 kBerserk = 1u << 13;
const u32 kPathfinder = 1u << 14;
const u32 kFounder = 1u << 15;

// A player's actions, and the faction's axis that weighs each.
const u32 kStanceExpand = 0u;   // Expansion.
const u32 kStanceDevelop = 1u;  // Wealth.
const u32 kStanceArm = 2u;      // Production.
const u32 kStanceAttack = 3u;   // Aggression.
const u32 kStanceCount = 4u;

const u32 kDomination = 1u;
const u32 kScoreVictory = 2u;

DIALECT_END

#endif
