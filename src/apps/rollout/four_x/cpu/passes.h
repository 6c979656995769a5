// How the CPU orders the work of a pass. The rules are the dialect's own functions. A branch on
// each unit's state is mispredicted, so the units with work to do are first listed without
// branching.
#pragma once

#include "apps/rollout/four_x/cpu/routes.h"
#include "apps/rollout/four_x/kernels/four_x.h"

#define GAME_HAS_CPU_PASSES

namespace lockstep::kernels {

template <class IsWanted, class Work>
FUNCTION void for_each_where(u32 count, IsWanted is_wanted, Work work) {
  u32 wanted[kMostSpots];
  u32 size = 0;
  for (u32 index = 0; index < count; ++index) {
    wanted[size] = index;
    size += u32(is_wanted(index));
  }
  for (u32 i = 0; i < size; ++i) work(wanted[i]);
}

FUNCTION void run_all_cities(Match match) {
  Orders orders[kMaxSeats];
  for (u32 seat = 0; seat < rule(match, kSeatCount); ++seat) orders[seat] = orders_of(match, seat);
  const u32 sites = site_count(match);
  for (u32 site = 0; site < sites; ++site) {
    const u32 spot = get(site_spots(match), site);
    if (!has(spot, kFreeSite)) run_city(match, site, seat_of(spot), orders[seat_of(spot)]);
  }
}

// In order, so that the owner's count of draws so far is the unit's offset.
FUNCTION void face_all_lairs(Match match) {
  for_each_where(
      items_in_pass(match, kFaunaPass),
      [&](u32 index) { return has(tile_under(match, index), kTileHasLairs); },
      [&](u32 index) {
        const u32 seat = seat_of(get(unit_spots(match), index));
        face_lairs(match, index, get(player_work(match, seat), kWorkDraws));
      });
}

// The aim and strike passes.
template <u32 kVectorBytes>
FUNCTION void fight_all_units(Match match) {
  u32 enemies[kMostSpots];
  find_nearest_enemies<kVectorBytes>(SpotColumns(unit_spots(match), unit_count(match)), enemies);
  u32 attackers[kMostSpots];
  u32 size = 0;
  for_each_where(
      unit_count(match),
      [&](u32 index) {
        set(unit_work(match, index), kWorkAim, kAimsAtNothing);
        const u32 province = get(site_spots(match), province_of(tile_under(match, index)));
        return (u32(found_distance(enemies[index]) <= rule(match, kRuleRange)) |
                (province & enemies_of(get(unit_spots(match), index)))) != 0;
      },
      [&](u32 index) {
        const u32 aim = aim_of(match, index, enemies[index]);
        const u32 meets_unit = all_ones_if(aim < kAimsAtCity);
        set(unit_work(match, index), kWorkAim, aim);
        add(unit_work(match, aim & meets_unit), kWorkFlankers, meets_unit & 1);
        attackers[size] = index;
        size += u32(aim != kAimsAtNothing);
      });
  add(work_of(match), kWorkFights, size);
  for (u32 i = 0; i < size; ++i) strike(match, attackers[i]);
}

FUNCTION void recover_all_units(Match match) {
  for_each_where(
      unit_count(match),
      [&](u32 index) {
        const Words unit = unit_at(match, index);
        return (get(unit, kUnitPoison) | (get(unit, kUnitHealth) ^ rule(match, kRuleUnitHealth))) !=
               0;
      },
      [&](u32 index) { recover(match, index); });
}

// Returns false for a pass with one item, which is played as on a GPU.
template <u32 kVectorBytes>
FUNCTION bool play_pass_on_cpu(Match match, u32 pass) {
  if (pass == kCitiesPass) run_all_cities(match);
  if (pass == kRoutePass) route_all_units<kVectorBytes>(match);
  if (pass == kFaunaPass) face_all_lairs(match);
  if (pass == kAimPass) fight_all_units<kVectorBytes>(match);
  if (pass == kRecoveryPass) recover_all_units(match);
  return pass == kCitiesPass || is_unit_pass(pass);
}

}  // namespace lockstep::kernels
