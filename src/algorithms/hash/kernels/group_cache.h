// A workgroup's hash table in shared memory, which reduces rows before they reach the group table.
// It may turn any key away, so it has short searches, and can reserve a word for "empty".
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_GROUP_CACHE_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_GROUP_CACHE_H

#include "algorithms/hash/kernels/group_table.h"

DIALECT_BEGIN

const u32 kCacheProbes = 16u;

// Columns of `cache_slots` words: those of a partial, and then the keys' words.
SHARED_ARRAY(u32, sh_cache, kCacheWords);

struct Cache {
  u32 slots;
  u32 first_key_word;
  u32 seed;
};

// Every lane of the workgroup must call it.
FUNCTION Cache open_cache(GroupRowsArgs args, u32 seed) {
  Cache cache;
  cache.slots = cache_slots(args);
  cache.first_key_word = partial_columns(args) * cache.slots;
  cache.seed = seed;
  const u32 words = cache.first_key_word + args.update.table.key_words * cache.slots;
  for (u32 word = group_lane(); word < words; word += kGroupSize) sh_cache[word] = 0u;
  group_barrier();
  return cache;
}

// Returns what the cell held before; if that is zero, it now holds `word`.
FUNCTION u32 claim_cell(u32 cell, u32 word) {
  const u32 held = shared_atomic_load(sh_cache[cell]);
  return held != 0u ? held : shared_atomic_compare_swap(sh_cache[cell], 0u, word);
}

// Returns the key's slot, or kNoSlot. A wide key claims its words in turn: whoever agrees with the
// first may supply the second, so a slot always ends up with one whole key.
FUNCTION u32 claim_cached(GroupRowsArgs args, Cache cache, u64 key, u32 number) {
  const bool is_wide = args.update.table.key_words == 2u;
  const u32 low = u32(key) ^ cache_salt(args.update.table.seed);
  const u32 high = u32(key >> 32) ^ cache_salt(args.update.table.seed);
  u32 slot = home_of(hash_key(key, cache.seed), cache.slots);
  u32 claimed = kNoSlot;
  for (u32 step = low == 0u || high == 0u ? kCacheProbes : 0u; step < kCacheProbes;) {
    u32 held = claim_cell(cache.first_key_word + slot, low);
    bool agrees = held == 0u || held == low;
    if (agrees && is_wide) {
      held = claim_cell(cache.first_key_word + cache.slots + slot, high);
      agrees = held == 0u || held == high;
    }
    if (held == 0u) shared_atomic_max(sh_cache[slot], number);
    if (agrees) claimed = slot;
    // Growing steps avoid the long clusters of linear probing.
    step = agrees ? kCacheProbes : step + 1u;
    slot += step;
    if (slot >= cache.slots) slot -= cache.slots;
  }
  return claimed;
}

FUNCTION void reduce_row(Launch launch, GroupRowsArgs args, Cache cache, u64 key, u32 number,
                         u64 value) {
  const u32 slot = claim_cached(args, cache, key, number);
  const u32 low = u32(value);
  if (slot == kNoSlot) {
    add_to_group(launch, args, key, number, value);
  } else if (args.update.rule.kind < kTakesSum) {
    shared_atomic_max(sh_cache[slot], number);
  } else if (args.update.rule.kind != kTakesSum) {
    shared_atomic_max(sh_cache[cache.slots + slot], low);
  } else if (args.update.table.value_words == 1u) {
    shared_atomic_add(sh_cache[cache.slots + slot], low);
  } else {
    const u32 carry = shared_atomic_add(sh_cache[cache.slots + slot], low) > ~low ? 1u : 0u;
    const u32 high = u32(value >> 32) + carry;
    if (high != 0u) shared_atomic_add(sh_cache[2u * cache.slots + slot], high);
  }
}

// Adds the cache to the group table. A barrier must follow the last `reduce_row`.
FUNCTION void flush_cache(Launch launch, GroupRowsArgs args, Cache cache) {
  for (u32 slot = group_lane(); slot < cache.slots; slot += kGroupSize) {
    const u32 number = sh_cache[slot];
    if (number == 0u) continue;
    u64 total = 0ul;
    if (partial_columns(args) > 1u) total = u64(u32(sh_cache[cache.slots + slot]));
    if (partial_columns(args) > 2u) total |= u64(u32(sh_cache[2u * cache.slots + slot])) << 32;
    add_to_group(launch, args, key_of_number(args.update, number), number, total);
  }
}

FUNCTION U32Ptr partial_words(GroupRowsArgs args, Cache cache, u32 partial) {
  return U32Ptr(args.partials.address + 4ul * u64(partial * cache.first_key_word));
}

DIALECT_END

#endif
