// The keys that are still in the running, in shared memory, and how they become the results.
#ifndef LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_KEPT_KEYS_H
#define LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_KEPT_KEYS_H

#include "algorithms/top_k/kernels/lane_ranks.h"

DIALECT_BEGIN

// The consecutive lanes that work on one row. They meet only at the workgroup's barriers, so a team
// may have any size, whatever the wave's.
struct Team {
  u32 index;
  u32 lane;
  u32 size;
};

// A key's place in the order: by rank, and then by index. No two in a row are equal.
struct Place {
  Item rank;
  u32 index;
};

const u32 kMaxTeams = u32(MAX_TEAMS);

// Each team has a spare slot, so that an odd stride can spread the teams over the banks.
SHARED_ARRAY(Item, sh_kept_ranks, kKeptCapacity + kMaxTeams);
// While the keys are in registers, `find_threshold` uses this for its padded histograms.
SHARED_ARRAY(u32, sh_kept_indices, kKeptCapacity + kGroupSize);

FUNCTION Place place_of(Item rank, u32 index) {
  Place place;
  place.rank = rank;
  place.index = index;
  return place;
}

FUNCTION bool is_within(Place place, Place threshold) {
  if (ITEM_BITS == 32) {
    return (u64(place.rank) << 32 | u64(place.index)) <=
           (u64(threshold.rank) << 32 | u64(threshold.index));
  }
  return place.rank < threshold.rank ||
         (place.rank == threshold.rank && place.index <= threshold.index);
}

FUNCTION Place kept_at(u32 slot) { return place_of(sh_kept_ranks[slot], sh_kept_indices[slot]); }

FUNCTION void keep_at(u32 slot, Place place) {
  sh_kept_ranks[slot] = place.rank;
  sh_kept_indices[slot] = place.index;
}

// A bitonic sort of each team's `count` keys from `first_slot` on. Every comparison puts the lower
// key first, so the slots from `count` to `width`, a power of two, can simply be left out. It
// starts and ends with a barrier.
FUNCTION void sort_kept(Team team, u32 first_slot, u32 count, u32 width) {
  group_barrier();
  for (u32 run = 1u; run < width; run *= 2u) {
    u32 partner_mask = 2u * run - 1u;  // A merge starts by mirroring the second run.
    for (u32 distance = run; distance != 0u; distance /= 2u) {
      for (u32 pair = team.lane; pair < width / 2u; pair += team.size) {
        const u32 low = pair + (pair & (0u - distance));
        const u32 high = low ^ partner_mask;
        if (high < count) {
          const Place first = kept_at(first_slot + low);
          const Place second = kept_at(first_slot + high);
          if (!is_within(first, second)) {
            keep_at(first_slot + low, second);
            keep_at(first_slot + high, first);
          }
        }
      }
      partner_mask = distance / 2u;
      group_barrier();
    }
  }
}

// Keys are fetched again, since a rank does not tell a zero's sign or a NaN's bits.
FUNCTION void write_result(TopKResults results, u32 row, u32 place, u32 index, u64 row_address) {
  store(results.indices, row * results.k + place, index);
  store(ItemPtr(results.keys.address), row * results.k + place,
        load(ConstItemPtr(row_address), index));
}

FUNCTION void write_results(TopKResults results, Team team, u32 first_slot, u32 count, u32 row,
                            u64 row_address) {
  for (u32 i = team.lane; i < count; i += team.size) {
    write_result(results, row, i, sh_kept_indices[first_slot + i], row_address);
  }
}

DIALECT_END

#endif
