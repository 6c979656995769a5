// A read-only map of a few thousand keys with no collisions, by hash and displace (Pagh, 1999). A
// lookup takes one multiplication and no branch.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "algorithms/hash/seed.h"
#include "kernel/dialect.h"

namespace lockstep::hashing {

template <class Key>
class PerfectMap {
 public:
  struct Entry {
    Key key;
    u32 value;
  };

  static constexpr std::size_t kMostEntries = 8192;

  // The keys are distinct, and there is at least one. Null if no multiplier that it tries fits.
  static std::unique_ptr<PerfectMap> of(std::vector<Entry> entries) {
    constexpr int kAttempts = 16;
    auto map = std::make_unique<PerfectMap>();
    std::mt19937_64 multipliers(process_seed());
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      map->multiplier_ = multipliers() | 1;
      if (map->place_all(entries)) return map;
    }
    return nullptr;
  }

  // A missing key gets some other key's value.
  void find(std::span<const Key> keys, u32* __restrict values, u8* __restrict found) const {
    const std::size_t count = keys.size();
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      const Key key = keys[i];
      const std::size_t slot = slot_of(key, displacements_[bucket_of(key)]);
      values[i] = values_[slot];
      found[i] = keys_[slot] == key;
    }
  }

 private:
  static constexpr int kBucketBits = 12;
  static constexpr int kMostSlotBits = std::countr_zero(2 * kMostEntries);

  std::size_t bucket_of(Key key) const { return key * multiplier_ >> (64 - kBucketBits); }
  std::size_t slot_of(Key key, u64 displacement) const {
    return (key * multiplier_ >> (64 - kBucketBits - kMostSlotBits) ^ displacement) & slot_mask_;
  }

  bool place_all(std::span<Entry> entries) {
    const std::size_t slots = 2 * std::bit_ceil(entries.size());
    slot_mask_ = slots - 1;
    const auto hash_of = [&](Entry entry) {
      return bucket_of(entry.key) << kMostSlotBits | slot_of(entry.key, 0);
    };
    std::ranges::sort(entries, {}, hash_of);
    if (std::ranges::adjacent_find(entries, {}, hash_of) != entries.end()) return false;

    // An empty slot repeats an entry, so it needs no mark.
    std::fill_n(keys_.begin(), slots, entries[0].key);
    std::fill_n(values_.begin(), slots, entries[0].value);
    std::vector<bool> taken(slots);
    while (!entries.empty()) {
      const std::size_t bucket = bucket_of(entries[0].key);
      const auto is_later = [&](Entry entry) { return bucket_of(entry.key) != bucket; };
      const std::span<Entry> own(entries.begin(), std::ranges::find_if(entries, is_later));
      std::uint16_t& displacement = displacements_[bucket];
      const auto collides = [&](Entry entry) -> bool {
        return taken[slot_of(entry.key, displacement)];
      };
      for (displacement = 0; std::ranges::any_of(own, collides);) {
        if (++displacement == slots) return false;
      }
      for (const Entry entry : own) {
        const std::size_t slot = slot_of(entry.key, displacement);
        taken[slot] = true;
        keys_[slot] = entry.key;
        values_[slot] = entry.value;
      }
      entries = entries.subspan(own.size());
    }
    return true;
  }

  u64 multiplier_ = 0;
  u64 slot_mask_ = 0;
  std::array<std::uint16_t, std::size_t{1} << kBucketBits> displacements_{};
  std::array<Key, 2 * kMostEntries> keys_{};
  std::array<u32, 2 * kMostEntries> values_{};
};

}  // namespace lockstep::hashing
