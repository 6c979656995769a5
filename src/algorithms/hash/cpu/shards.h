// A CPU table is sharded by hash, one shard for each thread. In an update, one thread at a time
// applies a shard's items, in input order. So the result is deterministic, with no atomics or
// locks.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <span>

#include "algorithms/hash/kernels/key_hash.h"
#include "algorithms/hash/seed.h"
#include "runtime/cpu/parallel.h"

namespace lockstep::hashing {

// Partitioning keeps a row's shard in a byte.
inline constexpr unsigned kMaxShards = 256;
inline constexpr std::size_t kBlockItems = 2048;
// Fewer items take less time than waking a thread.
inline constexpr std::size_t kMinParallelItems = 4 * kBlockItems;

struct ShardedHash {
  u32 shard;
  u32 hash;  // Rescaled, so that it is uniform over 32 bits within the shard.
};

inline ShardedHash split_hash(u32 hash, u32 shards) {
  return {kernels::home_of(hash, shards), hash * shards};
}

// The items that belong to one shard, out of a range of the input: their indices, and their hashes
// within the shard.
struct ShardItems {
  static constexpr std::size_t kKeysPerRound = 512;
  static constexpr std::size_t kCapacity =
      kBlockItems + kKeysPerRound + 16;  // 16: a vector's overrun.

  std::size_t count;
  std::array<u32, kCapacity> items;
  std::array<u32, kCapacity> hashes;
};

// Scans from `first` until `batch` has about `kBlockItems` of the shard's items, and returns the
// index of the first key not scanned.
std::size_t collect_items(std::span<const u32> keys, std::size_t first, u32 shard, u32 shards,
                          ShardItems& batch);
std::size_t collect_items(std::span<const u64> keys, std::size_t first, u32 shard, u32 shards,
                          ShardItems& batch);

void hash_keys(std::span<const u32> keys, u32* hashes);
void hash_keys(std::span<const u64> keys, u32* hashes);

// For a shard that grows: the home of each of its keys among `capacity` places.
void rehash_keys(std::span<const u32> keys, u32 shards, u32 capacity, u32* homes);
void rehash_keys(std::span<const u64> keys, u32 shards, u32 capacity, u32* homes);

// A blocked Bloom filter has these bits set in the word that is the hash's home.
inline u32 filter_bits(u32 hash) {
  const u32 mixed = hash * 0x9E3779B9u;
  return u32{1} << (mixed >> 27) | u32{1} << (mixed >> 22 & 31) | u32{1} << (hash & 31);
}
// Lists the positions of the keys, at most `kBlockItems`, that pass, and returns their number.
std::size_t pass_filter(std::span<const u32> keys, std::span<const u32> filter,
                        std::uint16_t* positions);
std::size_t pass_filter(std::span<const u64> keys, std::span<const u32> filter,
                        std::uint16_t* positions);

// How many keys `collect_items` and `hash_keys` have hashed in this process. Tests hold it to a
// budget.
inline std::atomic<u64> keys_hashed = 0;

// Calls `work(i)` in order, with `address(i)` prefetched well ahead. Prefetches are issued in
// bursts: each stalls on a TLB miss, and in a burst the page walks overlap.
template <class Address, class Work>
[[gnu::always_inline]] inline void for_each_prefetched(std::size_t count, Address address,
                                                       Work work) {
  constexpr std::size_t kBurst = 16;
  constexpr std::size_t kAhead = 128;
  // Into L2, which allows more outstanding misses than L1.
  constexpr int kLocality = 2;
  std::size_t fetched = 0;
  for (std::size_t i = 0; i < count;) {
    for (const std::size_t end = std::min(i + kAhead, count); fetched < end; ++fetched) {
      __builtin_prefetch(address(fetched), 0, kLocality);
    }
    for (const std::size_t end = std::min(i + kBurst, count); i < end; ++i) work(i);
  }
}

// Calls `work(task)` for each task, in parallel if they have enough items in all.
template <class Work>
void for_each_task(std::size_t tasks, std::size_t items, Work work) {
  if (items >= kMinParallelItems) {
    return runtime::parallel_for_each(tasks, [&](std::size_t task) { work(u32(task)); });
  }
  for (u32 task = 0; task < tasks; ++task) work(task);
}

// Lookups need no sharding by thread: calls `work(first, count)` in parallel on blocks of items.
template <class Work>
void for_each_block(std::size_t items, Work work) {
  runtime::parallel_for_ranges(items, kMinParallelItems, [&](std::size_t begin, std::size_t end) {
    for (std::size_t first = begin; first < end; first += kBlockItems) {
      work(first, std::min(kBlockItems, end - first));
    }
  });
}

}  // namespace lockstep::hashing
