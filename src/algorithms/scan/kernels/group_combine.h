// A workgroup-wide scan of one `Item` per lane, with the operator of a `ScanRule`.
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

// Returns the identity, zero, past the end.
FUNCTION Item load_flipped(ConstBytePtr items, u32 index, u32 count, ScanRule rule) {
  return index < count ? load(ConstItemPtr(items.address), index) ^ Item(rule.flip) : Item(0);
}

// Combines the values of all lower lanes. It contains a barrier and does not protect its shared
// memory from reuse, so a kernel must put another between two calls.
FUNCTION Item group_exclusive_scan(ScanRule rule, Item value) {
  const u32 lane = wave_lane();
  Item inclusive = value;
  for (u32 distance = 1u; distance < wave_size(); distance *= 2u) {
    const Item earlier = wave_shuffle_item(inclusive, lane - min(lane, distance));
    if (lane >= distance) inclusive = combine(rule, earlier, inclusive);
  }
  if (lane == wave_size() - 1u) sh_wave_totals[wave_index()] = inclusive;
  const Item previous = wave_shuffle_item(inclusive, lane - min(lane, 1u));
  group_barrier();

  Item before = lane == 0u ? Item(0) : previous;
  for (u32 wave = 0u; wave < wave_index(); ++wave) {
    before = combine(rule, before, sh_wave_totals[wave]);
  }
  return before;
}

// The total of the last `group_exclusive_scan`.
FUNCTION Item scanned_total(ScanRule rule) {
  Item total = Item(0);
  for (u32 wave = 0u; wave < waves_per_group(); ++wave) {
    total = combine(rule, total, sh_wave_totals[wave]);
  }
  return total;
}

FUNCTION Item wave_combine(ScanRule rule, Item value) {
  Item total = value;
  for (u32 distance = 1u; distance < wave_size(); distance *= 2u) {
    total = combine(rule, total, wave_shuffle_item(total, wave_lane() ^ distance));
  }
  return total;
}

// Combines the values of all lanes. Like `group_exclusive_scan`, it needs a barrier between calls.
FUNCTION Item group_combine(ScanRule rule, Item value) {
  const Item wave_total = wave_combine(rule, value);
  if (wave_lane() == 0u) sh_wave_totals[wave_index()] = wave_total;
  group_barrier();
  return scanned_total(rule);
}

DIALECT_END

#endif
