// Lock-free insertion with linear probing. Equal items reach the same slot, and `atomic_min` leaves
// the lowest of their numbers in it, so the result does not depend on scheduling. Define these
// before including it:
//
//   struct ProbeKey                          the item being inserted
//   bool equals_item(ProbeKey, u32 number)   whether it equals the item with that number
//   u32 team_lane(), u32 team_sum(u32)       the lanes that cooperate on one item
#ifndef LOCKSTEP_ALGORITHMS_DEDUP_KERNELS_CLAIM_SLOT_H
#define LOCKSTEP_ALGORITHMS_DEDUP_KERNELS_CLAIM_SLOT_H

DIALECT_BEGIN

// Returns the item's slot. Zero marks an empty slot, so `number` must not be zero, and the table
// must never be full.
FUNCTION u32 claim_slot(U32Ptr slots, u32 slot_mask, ProbeKey probe, u32 hash, u32 number) {
  const bool is_leader = team_lane() == 0u;
  u32 slot = hash & slot_mask;
  for (bool placed = false; !placed;) {
    const u32 occupant = team_sum(is_leader ? atomic_compare_swap(slots, slot, 0u, number) : 0u);
    placed = occupant == 0u || equals_item(probe, occupant);
    if (placed && is_leader && number < occupant) atomic_min(slots, slot, number);
    if (!placed) slot = (slot + 1u) & slot_mask;
  }
  return slot;
}

DIALECT_END

#endif
