// Each workgroup reduces a stretch of the rows in its cache, and leaves that as a partial. Only the
// rows that the cache turns away take global atomics.
#include "algorithms/hash/kernels/group_cache.h"

DIALECT_BEGIN

// The part of a row's flipped value that this pass reduces. A low word counts only below the high
// word that won.
FUNCTION u64 value_for_pass(Launch launch, GroupRowsArgs args, u64 key, u32 number, u64 value) {
  if (args.pass == kWholeValues) return value;
  if (args.pass == kHighWords) return value >> 32;
  const u32 slot = claim_group(launch, args, key, number);  // The pass before has claimed it.
  return u32(value >> 32) == load(high_totals(args.groups), slot) ? u64(u32(value)) : 0ul;
}

FUNCTION void store_partial(GroupRowsArgs args, Cache cache, u32 partial) {
  const U32Ptr words = partial_words(args, cache, partial);
  for (u32 slot = group_lane(); slot < cache.slots; slot += kGroupSize) {
    const u32 number = sh_cache[slot];
    store(words, slot, number);
    if (number == 0u) continue;
    for (u32 word = slot + cache.slots; word < cache.first_key_word; word += cache.slots) {
      store(words, word, u32(sh_cache[word]));
    }
  }
}

FUNCTION void kernel_main(Launch launch, GroupRowsArgs args) {
  args.update.table = with_compiled_widths(args.update.table);
#ifdef ONLY_SUMS
  args.update.rule.kind = kTakesSum;
  args.pass = kWholeValues;
#endif
  const MapUpdate update = args.update;
  check_row_count(launch, update);
  if (uses_parts(update)) return;
  Cache cache = open_cache(args, 0x7FEB352Du);
  const bool reduces = update.rule.kind >= kTakesSum;
  const u64 flip = flip_of(update.rule, update.table.value_words);

  const u32 count = count_of(update.rows.count);
  const u32 stretch = divide_up(count, launch.group_count * kGroupSize) * kGroupSize;
  const u32 end = min((launch.group + 1u) * stretch, count);
  for (u32 row = launch.group * stretch + group_lane(); row < end; row += kGroupSize) {
    const u64 key = key_of_item(update.table, update.rows, row);
    const u64 value = reduces ? value_of_row(update, row) ^ flip : 0ul;
    const u32 number = number_of_row(update, row);
    reduce_row(launch, args, cache, key, number, value_for_pass(launch, args, key, number, value));
  }
  group_barrier();

  if (is_present(args.partials)) {
    store_partial(args, cache, launch.group);
  } else {
    flush_cache(launch, args, cache);
  }
}

DIALECT_END
