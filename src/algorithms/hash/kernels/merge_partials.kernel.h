// Adds the partials to the group table. A key lies at about the same slot in each of them, so a
// workgroup that takes a few slots from all of them spends one atomic on a key, not one a partial.
#include "algorithms/hash/kernels/group_cache.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, GroupRowsArgs args) {
  if (uses_parts(args.update)) return;
  // Under group_rows's multiplier, all of this workgroup's keys would crowd into those few slots.
  Cache cache = open_cache(args, 0x21F0AAADu);

  const u32 slot = launch.group * kMergedSlots + group_lane() % kMergedSlots;
  for (u32 partial = group_lane() / kMergedSlots; partial < args.partial_count;
       partial += kGroupSize / kMergedSlots) {
    const ConstU32Ptr words = ConstU32Ptr(partial_words(args, cache, partial).address);
    const u32 number = load(words, slot);
    if (number == 0u) continue;
    u64 total = 0ul;
    if (partial_columns(args) > 1u) total = u64(load(words, cache.slots + slot));
    if (partial_columns(args) > 2u) total |= u64(load(words, 2u * cache.slots + slot)) << 32;
    reduce_row(launch, args, cache, key_of_number(args.update, number), number, total);
  }
  group_barrier();
  flush_cache(launch, args, cache);
}

DIALECT_END
