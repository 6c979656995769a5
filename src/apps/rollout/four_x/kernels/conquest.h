// The last phase: cities are founded and captured, players are eliminated, and the game may end.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_CONQUEST_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_CONQUEST_H

#include "apps/rollout/four_x/kernels/combat.h"

DIALECT_BEGIN

FUNCTION void give_site(Match match, u32 site, u32 seat) {
  set(site_spots(match), site, (get(site_spots(match), site) & kHexMask) | seat_bit(seat));
  increase(player_at(match, seat), kPlayerCities, 1u);
}

FUNCTION Words found_city(Match match, u32 site, u32 seat) {
  const Words city = city_at(match, site);
  give_site(match, site, seat);
  set(match.state, kFreeSitesWord, get(match.state, kFreeSitesWord) - 1u);
  set(city, kCityPopulation, 1u);
  set(city, kCityHealth, rule(match, kRuleCityHealth));
  return city;
}

FUNCTION void capture_city(Match match, u32 site, u32 seat) {
  const Words city = city_at(match, site);
  const Words loser = player_at(match, seat_of(get(site_spots(match), site)));
  set(loser, kPlayerCities, get(loser, kPlayerCities) - 1u);
  give_site(match, site, seat);
  set(city, kCityPopulation, divide_up(get(city, kCityPopulation), 2u));
  set(city, kCityFood, 0u);
  set(city, kCityProduction, 0u);
  set(city, kCityHealth, min(rule(match, kRuleCapturedHealth), rule(match, kRuleCityHealth)));
}

FUNCTION u32 score(Match match, u32 seat) {
  const Words player = player_at(match, seat);
  if (get(player, kPlayerCities) == 0u) return 0u;
  u32 total = get(player, kPlayerTechnologies) * rule(match, kRuleTechnologyScore) +
              get(player, kPlayerCivics) * rule(match, kRuleCivicScore);
  for (u32 site = 0u; site < site_count(match); ++site) {
    if (!has(get(site_spots(match), site), seat_bit(seat))) continue;
    const Words city = city_at(match, site);
    total += rule(match, kRuleCityScore) +
             get(city, kCityPopulation) * rule(match, kRuleCitizenScore) +
             get(city, kCityBuildings) * rule(match, kRuleBuildingScore);
  }
  return total;
}

// Site i is the capital of seat i. A player who holds all capitals wins by domination.
FUNCTION void check_victory(Match match) {
  u32 holders = 0u;
  for (u32 seat = 0u; seat < rule(match, kSeatCount); ++seat) {
    holders |= get(site_spots(match), seat) & kAnySeat;
  }
  if ((holders & (holders - 1u)) == 0u) {
    end_game(match, seat_of(holders), kDomination);
  } else if (get(match.state, kTurnWord) >= rule(match, kRuleTurnLimit)) {
    u32 winner = kNoWinner;
    u32 best = 0u;
    for (u32 seat = 0u; seat < rule(match, kSeatCount); ++seat) {
      const u32 points = score(match, seat);
      if (points >= best) winner = points > best ? seat : kNoWinner;
      best = max(best, points);
    }
    end_game(match, winner, kScoreVictory);
  }
}

// Units act in order of age, so the oldest wins a contested site.
FUNCTION void settle_claims(Match match) {
  bool any_captured = false;
  for (u32 index = 0u; index < unit_count(match); ++index) {
    const u32 spot = get(unit_spots(match), index);
    const u32 site = province_of(tile_under(match, index));
    // Only free sites and defeated cities have zero health.
    if (get(city_at(match, site), kCityHealth) != 0u) continue;
    const Words unit = unit_at(match, index);
    const u32 keywords = keywords_of(match, unit);
    if (!has(keywords, kFounder) && besieges(match, spot, reach_of(match, unit), site)) {
      capture_city(match, site, seat_of(spot));
      any_captured = true;
    } else if (has(keywords, kFounder) &&
               get(site_spots(match), site) == ((spot & kHexMask) | kFreeSite)) {
      found_city(match, site, seat_of(spot));
      remove_unit(match, index);
    }
  }
  for (u32 index = 0u; any_captured && index < unit_count(match); ++index) {
    const Words owner = player_at(match, seat_of(get(unit_spots(match), index)));
    if (get(owner, kPlayerCities) == 0u) remove_unit(match, index);
  }
  remove_dead_units(match);
}

FUNCTION void run_conquest(Match match) {
  set(work_of(match), kWorkHealers, 0u);
  if (take(work_of(match), kWorkClaims) != 0u) settle_claims(match);
  check_victory(match);
}

DIALECT_END

#endif
