// A CPU table is split by hash into shards, one for each thread. To change it, every thread reads
// all the keys and takes its own, in order. So there are no atomics, and no thread waits for
// another.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "algorithms/hash/kernels/key_hash.h"
#include "runtime/cpu/parallel.h"

namespace lockstep::hashing {

// With more, reading all the keys would cost a thread more than its own share of the work.
inline constexpr unsigned kMaxShards = 32;
inline constexpr std::size_t kBlockItems = 2048;
// Fewer do not repay waking a thread.
inline constexpr std::size_t kLeastParallelItems = 4 * kBlockItems;

struct ShardedHash {
  u32 shard;
  u32 hash;  // Spread over all 32 bits within the shard.
};

inline ShardedHash split_hash(u32 hash, u32 shards) {
  return {kernels::home_of(hash, shards), hash * shards};
}

// One shard's items from a stretch of the batch.
struct Picked {
  static constexpr std::size_t kKeysPerRound = 512;
  static constexpr std::size_t kRoom = kBlockItems + kKeysPerRound + 16;  // And a vector.

  std::size_t count;
  std::array<u32, kRoom> items;
  std::array<u32, kRoom> hashes;
};

// Picks about `kBlockItems` items from `first` on, and returns where it stopped.
std::size_t pick_items(std::span<const u32> keys, std::size_t first, u32 shard, u32 shards,
                       Picked& picked);
std::size_t pick_items(std::span<const u64> keys, std::size_t first, u32 shard, u32 shards,
                       Picked& picked);

void hash_keys(std::span<const u32> keys, u32* hashes);
void hash_keys(std::span<const u64> keys, u32* hashes);

// Calls `work(i)` in order, well after fetching `address(i)`. The fetches go in bursts, because
// each holds up the processor until its address is translated, and in a burst those waits overlap.
template <class Address, class Work>
[[gnu::always_inline]] inline void for_each_fetched(std::size_t count, Address address, Work work) {
  constexpr std::size_t kBurst = 16;
  constexpr std::size_t kAhead = 128;
  // Into the second-level cache, which can wait for more lines at once than the first.
  constexpr int kLocality = 2;
  std::size_t fetched = 0;
  for (std::size_t i = 0; i < count;) {
    for (const std::size_t end = std::min(i + kAhead, count); fetched < end; ++fetched) {
      __builtin_prefetch(address(fetched), 0, kLocality);
    }
    for (const std::size_t end = std::min(i + kBurst, count); i < end; ++i) work(i);
  }
}

template <class Work>
void for_each_shard(std::size_t shards, std::size_t items, Work work) {
  if (items >= kLeastParallelItems) {
    return runtime::parallel_for_each(shards, [&](std::size_t shard) { work(u32(shard)); });
  }
  for (u32 shard = 0; shard < shards; ++shard) work(shard);
}

// Calls `apply(shard, picked)` until each shard has had all its items, in order.
template <class Key, class Shards, class Apply>
void apply_by_shard(std::span<const Key> keys, Shards& shards, Apply apply) {
  for_each_shard(shards.size(), keys.size(), [&](u32 shard) {
    Picked picked;
    for (std::size_t next = 0; next < keys.size();) {
      next = pick_items(keys, next, shard, static_cast<u32>(shards.size()), picked);
      if (picked.count != 0) apply(shards[shard], picked);
    }
  });
}

// For reading, any thread can take any items: calls `work(first, count)` on blocks of them.
template <class Work>
void for_each_block(std::size_t items, Work work) {
  runtime::parallel_for_ranges(items, kLeastParallelItems, [&](std::size_t begin, std::size_t end) {
    for (std::size_t first = begin; first < end; first += kBlockItems) {
      work(first, std::min(kBlockItems, end - first));
    }
  });
}

}  // namespace lockstep::hashing
