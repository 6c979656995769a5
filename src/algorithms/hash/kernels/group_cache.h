// A workgroup's hash table in shared memory, which reduces rows before they reach the group table.
// It may turn any key away, so it has short searches, and can reserve a word for "empty".
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_GROUP_CACHE_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_GROUP_CACHE_H

#include "algorithms/hash/kernels/group_table.h"

DIALECT_BEGIN

const u32 kCacheProbes = 16u;
const u32 kQuickProbes = 4u;

// Columns of `cache_slots` words: those of a partial, and then the keys' words.
SHARED_ARRAY(u32, sh_cache, kCacheWords);

struct Cache {
  u32 slots;
  u32 first_key_word;
  u32 multiplier;
  u32 probes;  // The longest search. Misses shorten it, as they show that the cache is full.
};

// Every lane of the workgroup must call it.
FUNCTION Cache open_cache(GroupRowsArgs args, u32 slots, u32 multiplier) {
  Cache cache;
  cache.slots = slots;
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

// Growing steps avoid the long clusters of linear probing. The minimum wraps around.
FUNCTION u32 slot_after(Cache cache, u32 slot, u32 step) {
  return min(slot + step, slot + step - cache.slots);
}

// Returns the key's slot if that is one of its first few, or else kNoSlot. It has no loop, since a
// wave takes as long as its longest search.
FUNCTION u32 find_cached(GroupRowsArgs args, Cache cache, u64 key) {
  const u32 low = u32(key) ^ cache_salt(args.update.table.seed);
  const u32 high = u32(key >> 32) ^ cache_salt(args.update.table.seed);
  u32 slot = cached_home(cache, low, high);
  u32 held = shared_atomic_load(sh_cache[cache.first_key_word + slot]);
  UNROLL
  for (u32 step = 1u; step < kQuickProbes; ++step) {
    slot = held != low ? slot_after(cache, slot, step) : slot;
    if (held != low) held = shared_atomic_load(sh_cache[cache.first_key_word + slot]);
  }
  bool is_found = held == low && low != 0u;
  if (is_found && args.update.table.key_words == 2u) {
    is_found = high != 0u &&
               shared_atomic_load(sh_cache[cache.first_key_word + cache.slots + slot]) == high;
  }
  return is_found ? slot : kNoSlot;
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
    slot = slot_after(cache, slot, step);
  }
  return kNoSlot;
}

FUNCTION void reduce_in_slot(GroupRowsArgs args, Cache cache, u32 slot, u32 number, u64 value) {
  const u32 low = u32(value);
  if (args.update.rule.kind < kTakesSum) {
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

FUNCTION void reduce_row(Launch launch, GroupRowsArgs args, INOUT(Cache) cache, u64 key, u32 number,
                         u64 value) {
  const u32 slot = claim_cached(args, cache, key, number);
  // Both arms are clamped, since Mesa 26.2 hangs on a loop whose bound it puts at 2^31.
  cache.probes = min((slot == kNoSlot ? cache.probes / 2u : cache.probes) + 1u, kCacheProbes);
  if (slot == kNoSlot) {
    add_to_group(launch, args, key, number, value);
  } else {
    reduce_in_slot(args, cache, slot, number, value);
  }
}

FUNCTION u64 cached_key(GroupRowsArgs args, Cache cache, u32 slot) {
  const u32 salt = cache_salt(args.update.table.seed);
  const u64 low = u64(sh_cache[cache.first_key_word + slot] ^ salt);
  if (args.update.table.key_words == 1u) return low;
  return low | u64(sh_cache[cache.first_key_word + cache.slots + slot] ^ salt) << 32;
}

// Adds the cache to the group table. A barrier must follow the last `reduce_row`.
FUNCTION void flush_cache(Launch launch, GroupRowsArgs args, Cache cache) {
  for (u32 slot = group_lane(); slot < cache.slots; slot += kGroupSize) {
    const u32 number = sh_cache[slot];
    if (number == 0u) continue;
    u64 total = 0ul;
    if (partial_columns(args) > 1u) total = u64(u32(sh_cache[cache.slots + slot]));
    if (partial_columns(args) > 2u) total |= u64(u32(sh_cache[2u * cache.slots + slot])) << 32;
    add_to_group(launch, args, cached_key(args, cache, slot), number, total);
  }
}

FUNCTION U32Ptr partial_words(GroupRowsArgs args, u32 partial) {
  return U32Ptr(args.partials.address +
                4ul * u64(partial * partial_columns(args) * cache_slots(args)));
}

DIALECT_END

#endif
