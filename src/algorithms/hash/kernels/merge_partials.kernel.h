// Adds the partials to the group table. A key lies at about the same slot in each of them, so a
// workgroup that takes a few slots from many of them spends one atomic on a key, not one a partial.
#include "algorithms/hash/kernels/group_cache.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, GroupRowsArgs args) {
  if (uses_parts(args.update)) return;
  const u32 slots = cache_slots(args);
  // Under group_rows's multiplier, all of this workgroup's keys would crowd into those few slots.
  Cache cache = open_cache(args, min(slots, kGroupSize), 0x21F0AAADu);

  const u32 slot_ranges = slots / kMergedSlots;
  const u32 slot = launch.group % slot_ranges * kMergedSlots + group_lane() % kMergedSlots;
  const u32 first = launch.group / slot_ranges * kMergedPartials;
  const u32 end = min(first + kMergedPartials, args.partial_count);
  for (u32 partial = first + group_lane() / kMergedSlots; partial < end;
       partial += kGroupSize / kMergedSlots) {
    const ConstU32Ptr words = ConstU32Ptr(partial_words(args, partial).address);
    const u32 number = load(words, slot);
    if (number == 0u) continue;
    u64 total = 0ul;
    if (partial_columns(args) > 1u) total = u64(load(words, slots + slot));
    if (partial_columns(args) > 2u) total |= u64(load(words, 2u * slots + slot)) << 32;
    reduce_row(launch, args, cache, key_of_number(args.update, number), number, total);
  }
  group_barrier();
  flush_cache(launch, args, cache);
}

DIALECT_END
