// The scratch table in which rows with equal keys meet; see `GroupTable`. A slot names its key by a
// row's number, so one 32-bit compare-and-swap claims it for a key of either width.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_GROUP_TABLE_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_GROUP_TABLE_H

#include "algorithms/hash/kernels/map_update.h"

DIALECT_BEGIN

// After each run of this many probes, a search checks whether the table has too many keys.
const u32 kProbesBetweenChecks = 32u;

FUNCTION U32Ptr group_column(GroupTable groups, u32 column) {
  return U32Ptr(groups.words.address + 4ul * u64(column) * u64(groups.slots));
}

FUNCTION U32Ptr low_totals(GroupTable groups) { return group_column(groups, 1u); }
FUNCTION U32Ptr high_totals(GroupTable groups) { return group_column(groups, 2u); }
FUNCTION U32Ptr table_slots(GroupSlotsArgs args) {
  return group_column(args.groups, 1u + total_columns(args.update));
}

FUNCTION u32 claimed_slots(MapUpdate update) {
  u32 claimed = 0u;
  for (u32 i = 0u; i < kClaimCounters; ++i) {
    claimed += atomic_load(update.counters, kFirstClaimWord + i * kClaimStride);
  }
  return claimed;
}

// Returns the key's slot, or kNoSlot if it finds too many keys, which fails the batch. Unless the
// update is a reduction, the slot is left with the highest number that claimed it.
FUNCTION u32 claim_group(Launch launch, GroupRowsArgs args, u64 key, u32 number) {
  const MapUpdate update = args.update;
  const GroupTable groups = args.groups;
  const bool reduces = update.rule.kind >= kTakesSum;
  const bool may_fill = groups.limit < update.rows.count.bound;
  u32 slot = home_of(hash_key(key, update.table.seed), groups.slots);
  u32 probes = 0u;
  for (bool searching = true; searching; ++probes) {
    // A reduction's key is usually there, and loads of one address do not take turns.
    u32 occupant = reduces ? atomic_load(groups.words, slot) : 0u;
    if (occupant == 0u) occupant = atomic_compare_swap(groups.words, slot, 0u, number);
    searching = occupant != 0u && key_of_number(update, occupant) != key;

    bool is_full = false;
    if (searching) {
      slot = slot + 1u == groups.slots ? 0u : slot + 1u;
      is_full = may_fill && (probes + 1u) % kProbesBetweenChecks == 0u &&
                (probes >= groups.slots || claimed_slots(update) > groups.limit);
    } else if (occupant == 0u) {
      const u32 counter = kFirstClaimWord + launch.group % kClaimCounters * kClaimStride;
      if (may_fill) atomic_add(update.counters, counter, 1u);
    } else if (!reduces && number > occupant) {
      atomic_max(groups.words, slot, number);
    }
    if (is_full) {
      fail(launch, kFailTableFull);
      slot = kNoSlot;
      searching = false;
    }
  }
  return slot;
}

// A sum propagates its carries, whose total is the same in any order. Zero is the identity of every
// reduction; see `flip_of`.
FUNCTION void add_to_group(Launch launch, GroupRowsArgs args, u64 key, u32 number, u64 value) {
  const u32 slot = claim_group(launch, args, key, number);
  if (slot == kNoSlot || args.update.rule.kind < kTakesSum || value == 0ul) return;
  const u32 low = u32(value);
  if (args.update.rule.kind == kTakesSum && args.update.table.value_words == 1u) {
    atomic_add(low_totals(args.groups), slot, low);  // Nothing waits for its result.
  } else if (args.update.rule.kind == kTakesSum) {
    const u32 carry = atomic_add(low_totals(args.groups), slot, low) > ~low ? 1u : 0u;
    const u32 high = u32(value >> 32) + carry;
    if (high != 0u) atomic_add(high_totals(args.groups), slot, high);
  } else {
    atomic_max(group_column(args.groups, args.pass == kHighWords ? 2u : 1u), slot, low);
  }
}

DIALECT_END

#endif
