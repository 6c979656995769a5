// One item of `combat_resolve` or `fauna_encounter`, as arrays.cpp packs it.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_ARRAY_ITEMS_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_ARRAY_ITEMS_H

#include "apps/rollout/four_x/kernels/array_args.h"
#include "apps/rollout/four_x/kernels/fauna.h"

DIALECT_BEGIN

FUNCTION Match rules_only(OverArrayArgs args) {
  Match match;
  match.state.first = args.results;  // Never accessed, but a pointer must not be null.
  match.constants = args.constants;
  return match;
}

FUNCTION Combatant unpack_combatant(u32x4 words) {
  Combatant fighter;
  fighter.strength = words.x;
  fighter.health = words.y;
  fighter.keywords = words.z;
  return fighter;
}

FUNCTION u64 unpack_random(u32x4 words) { return u64(words.x) | (u64(words.y) << 32); }

FUNCTION void resolve_combat_item(OverArrayArgs args, u32 index) {
  const u32x4 attacker = load(args.items, 3u * index);
  const u32x4 defender = load(args.items, 3u * index + 1u);
  const u32x4 setting = load(args.items, 3u * index + 2u);
  Clash clash;
  clash.attacker = unpack_combatant(attacker);
  clash.flankers = attacker.w;
  clash.defender = unpack_combatant(defender);
  clash.fortified_turns = defender.w;
  clash.draw = unpack_random(setting);
  clash.terrain_defense = setting.z;
  clash.attacker_moved = has(setting.w, 1u);
  clash.against_city = has(setting.w, 2u);
  const Blows blows = resolve(rules_only(args), clash);
  store(args.results, 4u * index, blows.to_defender);
  store(args.results, 4u * index + 1u, blows.to_attacker);
  store(args.results, 4u * index + 2u, blows.drained);
  store(args.results, 4u * index + 3u, blows.trampled);
}

FUNCTION void resolve_encounter_item(OverArrayArgs args, u32 index) {
  const u32x4 unit = load(args.items, 2u * index);
  const Match match = rules_only(args);
  store(args.results, index,
        meet_lairs(match, rule(match, kFirstMapAt), unit.w, unpack_combatant(unit),
                   unpack_random(load(args.items, 2u * index + 1u))));
}

DIALECT_END

#endif
