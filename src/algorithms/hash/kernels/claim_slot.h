// Lock-free linear probing in which equal items meet in one slot, and leave their lowest number
// there whoever arrives first. Dedup and the hash tables both use it. Define these first:
//
//   struct Claimant                        what is needed to compare an item with others
//   bool is_twin(Claimant, u32 number)     whether the item with that number is equal
//   u32 team_lane(), u32 team_sum(u32)     the lanes that share one item
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_CLAIM_SLOT_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_CLAIM_SLOT_H

DIALECT_BEGIN

// Numbers are not zero, and `slots` always has one that is.
FUNCTION u32 claim_slot(U32Ptr slots, u32 slot_mask, Claimant claimant, u32 hash, u32 number) {
  const bool leads = team_lane() == 0u;
  u32 slot = hash & slot_mask;
  for (bool placed = false; !placed;) {
    const u32 occupant = team_sum(leads ? atomic_compare_swap(slots, slot, 0u, number) : 0u);
    placed = occupant == 0u || is_twin(claimant, occupant);
    if (placed && leads && number < occupant) atomic_min(slots, slot, number);
    if (!placed) slot = (slot + 1u) & slot_mask;
  }
  return slot;
}

DIALECT_END

#endif
