// A workgroup's scan of one `Item` a lane, under a `ScanRule`.
#ifndef LOCKSTEP_ALGORITHMS_SCAN_KERNELS_GROUP_COMBINE_H
#define LOCKSTEP_ALGORITHMS_SCAN_KERNELS_GROUP_COMBINE_H

#include "algorithms/scan/kernels/scan_args.h"
#include "kernel/item.h"
#include "kernel/wave.h"

DIALECT_BEGIN

SHARED_ARRAY(Item, sh_wave_totals, kMaxWavesPerGroup);

FUNCTION Item combine(ScanRule rule, Item a, Item b) {
  return rule.takes_max != 0u ? max(a, b) : a + b;
}

FUNCTION Item load_flipped(ConstBytePtr items, u32 index, u32 count, ScanRule rule) {
  return index < count ? load(ConstItemPtr(items.address), index) ^ Item(rule.flip) : Item(0);
}

// Combines the values of all lanes below this one. It holds a barrier; call it once.
FUNCTION Item group_combine_before(ScanRule rule, Item value) {
  const u32 lane = wave_lane();
  Item through = value;
  for (u32 distance = 1u; distance < wave_size(); distance *= 2u) {
    const Item earlier = wave_shuffle_item(through, lane - min(lane, distance));
    if (lane >= distance) through = combine(rule, earlier, through);
  }
  if (lane == wave_size() - 1u) sh_wave_totals[wave_index()] = through;
  const Item previous = wave_shuffle_item(through, lane - min(lane, 1u));
  group_barrier();

  Item before = lane == 0u ? Item(0) : previous;
  for (u32 wave = 0u; wave < wave_index(); ++wave) {
    before = combine(rule, before, sh_wave_totals[wave]);
  }
  return before;
}

DIALECT_END

#endif
