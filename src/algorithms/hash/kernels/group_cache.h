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
  u32 multiplier;
  u32 probes;  // The longest search. Misses shorten it, as they show that the cache is full.
};

// Every lane of the workgroup must call it.
FUNCTION Cache open_cache(GroupRowsArgs args, u32 multiplier) {
  Cache cache;
  cache.slots = cache_slots(args);
  cache.first_key_word = partial_columns(args) * cache.slots;
  cache.multiplier = multiplier;
  cache.probes = kCacheProbes;
  const u32 words = cache.first_key_word + args.update.table.key_words * cache.slots;
  for (u32 word = group_lane(); word < words; word += kGroupSize) sh_cache[word] = 0u;
  group_barrier();
  return cache;
}

// Cheaper than `hash_key`, and good enough where a collision costs only a miss.
FUNCTION u32 cached_home(Cache cache, u32 low, u32 high) {
  const u32 mixed = (low + high * 0x9E3779B1u) * cache.multiplier;
  return home_of((mixed ^ (mixed >> 15)) * 0x846CA68Bu, cache.slots);
}

// Whether the cell now holds `word`. The lane that completes a key names it by its row's number.
FUNCTION bool claim_cell(u32 cell, u32 word, bool completes_key, u32 slot, u32 number) {
  u32 held = shared_atomic_load(sh_cache[cell]);
  if (held == 0u) {
    held = shared_atomic_compare_swap(sh_cache[cell], 0u, word);
    if (held == 0u && completes_key) shared_atomic_max(sh_cache[slot], number);
  }
  return held == 0u || held == word;
}

// Returns the key's slot, or kNoSlot. A wide key claims its words in turn: whoever agrees with the
// first may supply the second, so a slot always ends up with one whole key.
FUNCTION u32 claim_cached(GroupRowsArgs args, Cache cache, u64 key, u32 number) {
  const bool is_wide = args.update.table.key_words == 2u;
  const u32 low = u32(key) ^ cache_salt(args.update.table.seed);
  const u32 high = u32(key >> 32) ^ cache_salt(args.update.table.seed);
  if (low == 0u || high == 0u) return kNoSlot;
  u32 slot = cached_home(cache, low, high);
  for (u32 step = 1u; step <= cache.probes; ++step) {
    const u32 cell = cache.first_key_word + slot;
    if (claim_cell(cell, low, !is_wide, slot, number) &&
        (!is_wide || claim_cell(cell + cache.slots, high, true, slot, number))) {
      return slot;
    }
    // Growing steps avoid the long clusters of linear probing. The minimum wraps around.
    slot = min(slot + step, slot + step - cache.slots);
  }
  return kNoSlot;
}

FUNCTION void reduce_row(Launch launch, GroupRowsArgs args, INOUT(Cache) cache, u64 key, u32 number,
                         u64 value) {
  const u32 slot = claim_cached(args, cache, key, number);
  // Both arms are clamped, since Mesa 26.2 hangs on a loop whose bound it puts at 2^31.
  cache.probes = min((slot == kNoSlot ? cache.probes / 2u : cache.probes) + 1u, kCacheProbes);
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
