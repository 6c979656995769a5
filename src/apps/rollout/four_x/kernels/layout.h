// The memory layout of the constants, which all games share, and of one game's state. A name that
// ends in `At` is an offset, or the index of the constant that holds one.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_LAYOUT_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_LAYOUT_H

#include "apps/rollout/four_x/kernels/hex.h"
#include "apps/rollout/four_x/kernels/rule_words.h"
#include "apps/rollout/kernels/play_args.h"

DIALECT_BEGIN

const u32 kMaxSeats = 8u;
const u32 kMaxKinds = 64u;  // Of units, of buildings, and so on.
const u32 kMaxCitizens = 100u;
// The exponential curve's lookup table covers strength differences up to this, in tenths.
const u32 kWidestDifference = 1000u;
// Searched arrays are zero-padded to a multiple of this, so that the loops vectorize with no tail.
const u32 kSearchWidth = 16u;

// The constants: the rules' numbers, then these words, then the tables, then one or more maps.
const u32 kSeatCount = kRuleCount + 0u;
const u32 kMapWidth = kRuleCount + 1u;
const u32 kMapHeight = kRuleCount + 2u;
const u32 kMapStride = kRuleCount + 3u;
const u32 kFirstMapAt = kRuleCount + 4u;
// A map starts with its tiles, and these two hold offsets into it. Each tile has the offset of its
// part of the list of lairs.
const u32 kLairStartsAt = kRuleCount + 5u;
const u32 kSitesAt = kRuleCount + 6u;
const u32 kSiteSpotsAt = kRuleCount + 7u;  // This and the next five hold offsets into a state.
const u32 kCitiesAt = kRuleCount + 8u;
const u32 kUnitSpotsAt = kRuleCount + 9u;
const u32 kUnitsAt = kRuleCount + 10u;
const u32 kWorkAt = kRuleCount + 11u;
const u32 kUnitWorkAt = kRuleCount + 12u;
const u32 kStepsAt = kRuleCount + 13u;

const u32 kTypeAttack = 0u;
const u32 kTypeDefense = 1u;
const u32 kTypeMoves = 2u;
const u32 kTypeCost = 3u;
const u32 kTypeUpkeep = 4u;
const u32 kTypeTechnologies = 5u;
const u32 kTypeKeywords = 6u;
const u32 kTypeReach = 7u;
const u32 kTypeWords = 8u;

// Buildings are built in a fixed order, so row n holds the prefix sums of the first n, and the cost
// of the next.
const u32 kBuiltFood = 0u;
const u32 kBuiltProduction = 1u;
const u32 kBuiltGold = 2u;
const u32 kBuiltScience = 3u;
const u32 kBuiltCulture = 4u;
const u32 kBuiltDefense = 5u;
const u32 kBuiltUpkeep = 6u;
const u32 kNextBuildingCost = 7u;
const u32 kBuiltWords = 8u;

// A faction starts with a weight for each stance.
const u32 kArmySize = 4u;
// A table of the type that a city trains: by the player's technologies, up to the most that any
// type of the army needs, then by whether it is to be a founder, then by the city's place in the
// army.
const u32 kTrainingAt = 5u;
const u32 kOpeningSize = 6u;
const u32 kOpeningAt = 7u;
const u32 kArmyTechnologies = 8u;
const u32 kFactionWords = 9u;

const u32 kTierStrength = 0u;
const u32 kTierChance = 1u;  // In a thousand.
const u32 kTierWords = 2u;

const u32 kSiteFood = 0u;
const u32 kSiteProduction = 1u;
const u32 kSiteGold = 2u;
const u32 kSiteWords = 3u;

// What a step in one direction adds to a hex, and to the index of its tile.
const u32 kStepHex = 0u;
const u32 kStepTile = 1u;
const u32 kStepWords = 2u;

// The most used tables come first, where the fused kernel caches them. Row n of the kinds has both
// unit type n and row n of the buildings, so that the rows in use lie together.
const u32 kFactionsAt = kStepsAt + 6u * kStepWords;
const u32 kGrowthAt = kFactionsAt + kMaxSeats * kFactionWords;
const u32 kUnitTypesAt = kGrowthAt + kMaxCitizens + 1u;
const u32 kBuildingsAt = kUnitTypesAt + kTypeWords;
const u32 kKindWords = kTypeWords + kBuiltWords;
const u32 kTiersAt = kUnitTypesAt + (kMaxKinds + 1u) * kKindWords;
const u32 kCurveAt = kTiersAt + kMaxKinds * kTierWords;
const u32 kFixedConstants = kCurveAt + 2u * kWidestDifference + 1u;

// A tile is one word: its cost to enter, these flags, its defence, and its nearest site.
const u32 kTileCostMask = 31u;
const u32 kTileOnMap = 1u << 5;
const u32 kTilePassable = 1u << 6;
const u32 kTileHasLairs = 1u << 7;
const u32 kTileDefenseShift = 8u;
const u32 kTileProvinceShift = 16u;

// A spot packs all that a search needs of a unit or site into one word: its hex, and a one-hot
// owner.
const u32 kSeatShift = 2u * kHexBits;
const u32 kAnySeat = 255u << kSeatShift;
const u32 kFreeSite = 1u << (kSeatShift + kMaxSeats);
const u32 kHealerSpot = kFreeSite << 1;

// A state: these words, the players, the sites' spots, their cities, the units' spots, the units.
const u32 kUnitCountWord = 3u;
const u32 kFreeSitesWord = 4u;
const u32 kSiteCountWord = 5u;
const u32 kMapSeedWord = 6u;
const u32 kMapAtWord = 7u;  // Where this game's map starts among the constants.
const u32 kPlayersAt = 8u;

const u32 kPlayerRandom = 0u;   // Two words.
const u32 kPlayerFaction = 2u;  // Its place among the scenario's players.
const u32 kPlayerStance = 3u;
const u32 kPlayerGold = 4u;
const u32 kPlayerScience = 5u;
const u32 kPlayerTechnologies = 6u;
const u32 kPlayerCulture = 7u;
const u32 kPlayerCivics = 8u;
const u32 kPlayerCities = 9u;
const u32 kPlayerUnits = 10u;
const u32 kPlayerFounders = 11u;
const u32 kPlayerUpkeep = 12u;
const u32 kPlayerWords = 13u;

const u32 kCityPopulation = 0u;
const u32 kCityFood = 1u;
const u32 kCityProduction = 2u;
const u32 kCityBuildings = 3u;
const u32 kCityHealth = 4u;
const u32 kCityTrained = 5u;
const u32 kCityWords = 6u;

// Units are stored densely, oldest first.
const u32 kUnitType = 0u;
const u32 kUnitHealth = 1u;
const u32 kUnitPoison = 2u;  // Turns left.
const u32 kUnitRest = 3u;    // Turns without moving or attacking.
const u32 kUnitCameFrom = 4u;
const u32 kUnitRank = 5u;  // Among its owner's units.
const u32 kUnitWords = 6u;

// Per-game scratch words that carry results between passes. Counters and flags are zero between
// phases.
const u32 kWorkOrders = 0u;     // Not zero if a city has finished a unit.
const u32 kWorkDeaths = 1u;     // Not zero if a unit has died.
const u32 kWorkFights = 2u;     // Not zero if a unit has attacked.
const u32 kWorkSieges = 3u;     // Not zero if a city has been hit.
const u32 kWorkNearLairs = 4u;  // Not zero if a unit has moved within a lair's range.
// These two are zero between turns.
const u32 kWorkHealers = 5u;  // Not zero if a healer has been alive.
const u32 kWorkClaims = 6u;   // Not zero if a unit is on a free site, or a city has no health.
const u32 kWorkPlayersAt = 7u;

const u32 kWorkGold = 0u;
const u32 kWorkCosts = 1u;
const u32 kWorkScience = 2u;
const u32 kWorkCulture = 3u;
const u32 kWorkDraws = 4u;
const u32 kWorkPlayerWords = 5u;
// A word per site: in the economy, the type of the unit that it has finished, plus one; in combat,
// the damage that it takes.
const u32 kWorkSitesAt = kWorkPlayersAt + kMaxSeats * kWorkPlayerWords;

// The unit's next spot while it moves. In combat its target, and after its strike the health
// that it drained.
const u32 kWorkAim = 0u;
const u32 kWorkFlankers = 1u;
const u32 kWorkDamage = 2u;
const u32 kWorkStings = 3u;
const u32 kWorkTile = 4u;  // The unit's tile after this turn's movement.
const u32 kWorkUnitWords = 5u;

const u32 kCitiesPass = 0u;
const u32 kEconomyPass = 1u;
const u32 kRoutePass = 2u;
const u32 kMarchPass = 3u;
const u32 kFaunaPass = 4u;
const u32 kBurialPass = 5u;
const u32 kAimPass = 6u;
const u32 kStrikePass = 7u;
const u32 kCasualtiesPass = 8u;
const u32 kRecoveryPass = 9u;
const u32 kConquestPass = 10u;
const u32 kPassCount = 11u;

// Whether a pass has one item per unit. The cities pass has one per site, and the rest have one
// item.
FUNCTION bool is_unit_pass(u32 pass) {
  return pass != kCitiesPass && pass != kEconomyPass && pass != kBurialPass &&
         pass != kCasualtiesPass && pass != kConquestPass;
}

DIALECT_END

#endif
