// Looks keys up in a map or set, with one memory request for each bucket visited.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_BUCKET_SEARCH_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_BUCKET_SEARCH_H

#include "algorithms/hash/kernels/probed_table.h"

DIALECT_BEGIN

const u32 kNoBucket = 0xFFFFFFFFu;

// Whether the dispatch also writes flags or values, which rules out read-only loads.
const bool kTableIsRead = false;
const bool kTableIsChanged = true;

struct Bucket {
  u32x4 front;
  u32x4 back;
};

FUNCTION u32x4 read_half(TableMemory table, u32 bucket, u32 which, bool is_changed) {
  if (bucket == kNoBucket) return u32x4(0u, 0u, 0u, 0u);
  const u64 address = bucket_words(table, bucket).address;
  return is_changed ? load(U32x4Ptr(address), which) : load(ConstU32x4Ptr(address), which);
}

// A lane loads at most 16 bytes at once. So two neighbours read first one's bucket and then the
// other's, half each, and swap the halves.
FUNCTION Bucket read_bucket(TableMemory table, u32 bucket, bool is_changed) {
  const u32 partner = wave_lane() ^ 1u;
  const u32 parity = wave_lane() & 1u;
  const bool is_even = parity == 0u;
  const u32 partners_bucket = wave_shuffle(bucket, partner);
  const u32x4 of_even = read_half(table, is_even ? bucket : partners_bucket, parity, is_changed);
  const u32x4 of_odd = read_half(table, is_even ? partners_bucket : bucket, parity, is_changed);

  const u32x4 sent = is_even ? of_odd : of_even;
  u32x4 received;
  received.x = wave_shuffle(sent.x, partner);
  received.y = wave_shuffle(sent.y, partner);
  received.z = wave_shuffle(sent.z, partner);
  received.w = wave_shuffle(sent.w, partner);
  Bucket whole;
  whole.front = is_even ? of_even : received;
  whole.back = is_even ? received : of_odd;
  return whole;
}

// Bit i is set if word i after the header equals `word`.
FUNCTION u32 words_equal_to(Bucket bucket, u32 word) {
  return (bucket.front.z == word ? 1u : 0u) | (bucket.front.w == word ? 2u : 0u) |
         (bucket.back.x == word ? 4u : 0u) | (bucket.back.y == word ? 8u : 0u) |
         (bucket.back.z == word ? 16u : 0u) | (bucket.back.w == word ? 32u : 0u);
}

// Word `index` after the header, for 1 to 5: a value never comes first.
FUNCTION u32 value_word(Bucket bucket, u32 index) {
  u32 word = bucket.front.w;
  word = index == 2u ? bucket.back.x : word;
  word = index == 3u ? bucket.back.y : word;
  word = index == 4u ? bucket.back.z : word;
  return index == 5u ? bucket.back.w : word;
}

// A bit for the word after the header at which `key` starts, or zero.
FUNCTION u32 match_key(TableMemory table, Bucket bucket, u64 key) {
  const u32 words = slot_words(table);
  const u32 slot_starts = words == 1u ? 0x3Fu : words == 2u ? 0x15u : 0x09u;
  const u32 used_words = min(bucket.front.x, slots_per_bucket(table)) * words;
  u32 matches = words_equal_to(bucket, u32(key)) & slot_starts & ((1u << used_words) - 1u);
  if (table.key_words == 2u) matches &= words_equal_to(bucket, u32(key >> 32)) >> 1;
  return matches;
}

struct SearchResult {
  u32 slot;  // Or kNoSlot. An erased key keeps its slot until the table is rebuilt.
  bool is_live;
  u64 value;  // Zero if the key is not live. Else undefined, if the table keeps its values apart.
};

// Every lane of the wave must call it; those with no key pass false for `has_key`. The search ends,
// because the load factor leaves a bucket that never turned a key away.
FUNCTION SearchResult search(TableMemory table, bool has_key, u64 key, bool is_changed) {
  const u32 hash = hash_key(key, table.seed);
  u32 index = has_key ? home_of(hash, table.capacity) : kNoBucket;
  u32 slot = kNoSlot;
  u32 flags = 0u;
  u32 low = 0u;
  u32 high = 0u;
  while (wave_ballot(index != kNoBucket) != 0ul) {
    const Bucket bucket = read_bucket(table, index, is_changed);
    const u32 matches = match_key(table, bucket, key);
    if (matches != 0u) {
      const u32 word = lowest_bit(matches);
      slot = (index << rank_bits(table)) | (slot_words(table) == 1u ? word : word >> 1);
      flags = bucket.front.y;
      low = value_word(bucket, word + table.key_words);
      high = word == 0u ? bucket.back.x : bucket.back.w;  // Only two slots can have a wide value.
    }
    const bool goes_on = matches == 0u && (bucket.front.y & filter_bit(hash)) != 0u;
    index = goes_on ? bucket_after(table, index) : kNoBucket;
  }

  SearchResult result;
  result.slot = slot;
  result.is_live = slot != kNoSlot && (flags & erased_bit(table, slot)) == 0u;
  result.value = 0ul;
  if (result.is_live) result.value = u64(low) | (table.value_words == 2u ? u64(high) << 32 : 0ul);
  return result;
}

DIALECT_END

#endif
