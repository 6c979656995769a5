// Each workgroup reduces a stretch of the rows in its cache, and leaves that as a partial. Only the
// rows that the cache turns away take global atomics.
#include "algorithms/hash/kernels/group_cache.h"

DIALECT_BEGIN

// Independent loads for each lane, which hide the memory's latency.
const u32 kRowsAtOnce = u32(ROWS_AT_ONCE);

FUNCTION u64 flipped_value(MapUpdate update, u32 row) {
  if (update.rule.kind < kTakesSum) return 0ul;
  return value_of_row(update, row) ^ flip_of(update.rule, update.table.value_words);
}

// The part of a row's flipped value that this pass reduces. A low word counts only below the high
// word that won.
FUNCTION u64 value_for_pass(Launch launch, GroupRowsArgs args, u64 key, u32 number, u64 value) {
  if (args.pass == kWholeValues) return value;
  if (args.pass == kHighWords) return value >> 32;
  const u32 slot = claim_group(launch, args, key, number);  // The pass before has claimed it.
  return u32(value >> 32) == load(high_totals(args.groups), slot) ? u64(u32(value)) : 0ul;
}

FUNCTION u32 batch_row(u32 first, u32 i, u32 end) { return min(first + i * kGroupSize, end - 1u); }

// Takes this lane's next rows from `first` on, and returns a bit for each whose key is not cached
// yet.
FUNCTION u32 reduce_cached_rows(GroupRowsArgs args, Cache cache, u32 first, u32 end) {
  const MapUpdate update = args.update;
  u64 keys[kRowsAtOnce];
  u64 values[kRowsAtOnce];
  UNROLL
  for (u32 i = 0u; i < kRowsAtOnce; ++i) {
    keys[i] = key_of_item(update.table, update.rows, batch_row(first, i, end));
  }
  // A loop for each width, so that no branch stands between two loads.
  const u32 given_words = update.rule.kind >= kTakesSum ? update.given_value_words : 0u;
  if (given_words == 2u) {
    UNROLL
    for (u32 i = 0u; i < kRowsAtOnce; ++i) {
      values[i] = load(ConstU64Ptr(update.rows.values.address), batch_row(first, i, end));
    }
  } else if (given_words == 1u) {
    UNROLL
    for (u32 i = 0u; i < kRowsAtOnce; ++i) {
      values[i] =
          widened(update, load(ConstU32Ptr(update.rows.values.address), batch_row(first, i, end)));
    }
  } else {
    UNROLL
    for (u32 i = 0u; i < kRowsAtOnce; ++i)
      values[i] = implied_value(update, first + i * kGroupSize);
  }
  const u64 flip = flip_of(update.rule, update.table.value_words);
  u32 left = 0u;
  UNROLL
  for (u32 i = 0u; i < kRowsAtOnce; ++i) {
    const u32 row = first + i * kGroupSize;
    const u64 value = (values[i] ^ flip) >> (args.pass == kHighWords ? 32u : 0u);
    const u32 slot = args.pass != kLowWords ? find_cached(args, cache, keys[i]) : kNoSlot;
    if (row < end && slot == kNoSlot) left |= 1u << i;
    if (row < end && slot != kNoSlot) {
      reduce_in_slot(args, cache, slot, number_of_row(update, row), value);
    }
  }
  return left;
}

FUNCTION void reduce_left_row(Launch launch, GroupRowsArgs args, INOUT(Cache) cache, u32 row) {
  const u64 key = key_of_item(args.update.table, args.update.rows, row);
  const u32 number = number_of_row(args.update, row);
  const u64 value = value_for_pass(launch, args, key, number, flipped_value(args.update, row));
  reduce_row(launch, args, cache, key, number, value);
}

FUNCTION void store_partial(GroupRowsArgs args, Cache cache, u32 partial) {
  const U32Ptr words = partial_words(args, partial);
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
  Cache cache = open_cache(args, cache_slots(args), 0x7FEB352Du);

  const u32 count = count_of(update.rows.count);
  const u32 stretch = divide_up(count, launch.group_count * kGroupSize) * kGroupSize;
  const u32 end = min((launch.group + 1u) * stretch, count);
  for (u32 start = launch.group * stretch; start < end; start += kRowsAtOnce * kGroupSize) {
    const u32 first = start + group_lane();
    u32 left = reduce_cached_rows(args, cache, first, end);
    // The vote brings the wave's lanes together again, which CUDA's compiler would not.
    for (; wave_ballot(left != 0u) != 0ul; left &= left - 1u) {
      if (left != 0u) reduce_left_row(launch, args, cache, first + lowest_bit(left) * kGroupSize);
    }
  }
  group_barrier();

  if (is_present(args.partials)) {
    store_partial(args, cache, launch.group);
  } else {
    flush_cache(launch, args, cache);
  }
}

DIALECT_END
