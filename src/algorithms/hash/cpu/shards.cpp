#include "algorithms/hash/cpu/shards.h"

#include "runtime/cpu/fixed_size_vectors.h"
#include "runtime/cpu/simd_dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/hash/cpu/shards.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "runtime/cpu/compress-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::hashing::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// The compiler vectorizes this for each target, so the CPU shares the kernels' hash function.
template <class Key>
void hash_all(std::span<const Key> keys, u32* HWY_RESTRICT hashes) {
  const u32 seed = key_seed();
  for (std::size_t i = 0; i < keys.size(); ++i) hashes[i] = kernels::hash_key(keys[i], seed);
}

// A shard owns a contiguous range of hashes, which starts here.
u64 first_hash_of(u32 shard, u32 shards) { return ((u64{shard} << 32) + shards - 1) / shards; }

template <class Key>
std::size_t collect(std::span<const Key> keys, std::size_t first, u32 shard, u32 shards,
                    ShardItems& batch) {
  const Tag<u32> d;
  const u64 first_hash = first_hash_of(shard, shards);
  const auto lowest = hn::Set(d, static_cast<u32>(first_hash));
  const auto extent =
      hn::Set(d, static_cast<u32>(first_hash_of(shard + 1, shards) - first_hash - 1));

  const std::size_t start = first;
  std::size_t count = 0;
  while (first < keys.size() && count < kBlockItems) {
    const std::size_t size = std::min(ShardItems::kKeysPerRound, keys.size() - first);
    HWY_ALIGN u32 hashes[ShardItems::kKeysPerRound + hn::MaxLanes(d)];
    hash_all(keys.subspan(first, size), hashes);
    hn::StoreU(hn::Zero(d), d, hashes + size);
    auto items = hn::Iota(d, static_cast<u32>(first));
    for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
      const auto hash = hn::Load(d, hashes + i);
      const LaneSet own =
          lanes_of<u32>(hn::AndNot(hn::Lt(extent, hn::Sub(hash, lowest)), hn::FirstN(d, size - i)));
      append<u32>(items, own, &batch.items[count]);
      append<u32>(hash, own, &batch.hashes[count]);
      count += hwy::PopCount(own);
      items = hn::Add(items, hn::Set(d, static_cast<u32>(hn::Lanes(d))));
    }
    first += size;
  }
  for (std::size_t i = 0; i < count; ++i)
    batch.hashes[i] = split_hash(batch.hashes[i], shards).hash;
  batch.count = count;
  keys_hashed.fetch_add(first - start, std::memory_order_relaxed);
  return first;
}

template <class Key>
void hash_block(std::span<const Key> keys, u32* hashes) {
  hash_all(keys, hashes);
  keys_hashed.fetch_add(keys.size(), std::memory_order_relaxed);
}

template <class Key>
void rehash(std::span<const Key> keys, u32 shards, u32 capacity, u32* homes) {
  hash_all(keys, homes);
  for (u32& home : std::span(homes, keys.size())) {
    home = kernels::home_of(split_hash(home, shards).hash, capacity);
  }
}

template <class Key>
std::size_t list_passing(std::span<const Key> keys, std::span<const u32> filter,
                         std::uint16_t* positions) {
  constexpr std::size_t kStep = 16;
  const std::size_t size = keys.size();
  HWY_ALIGN u32 homes[kBlockItems + kStep];
  HWY_ALIGN u32 bits[kBlockItems + kStep];
  hash_all(keys, homes);
  for (std::size_t i = 0; i < size; ++i) {
    bits[i] = filter_bits(homes[i]);
    homes[i] = kernels::home_of(homes[i], static_cast<u32>(filter.size()));
  }
  std::fill_n(homes + size, kStep, 0);
  std::fill_n(bits + size, kStep, 0);
  for (std::size_t first = 0; first < size; first += kStep) {
    // The next block's keys arrive meanwhile.
    const auto later = reinterpret_cast<std::uintptr_t>(&keys[first]) + kBlockItems * sizeof(Key);
    for (std::size_t byte = 0; byte < kStep * sizeof(Key); byte += 64) {
      __builtin_prefetch(reinterpret_cast<const void*>(later + byte), 0, 2);
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kStep; ++i) homes[first + i] = filter[homes[first + i]];
  }

  const Tag<u32> d;
  u32 passing[kBlockItems + kStep];
  u32* end = passing;
  auto items = hn::Iota(d, 0);
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    const auto missing = hn::AndNot(hn::Load(d, homes + i), hn::Load(d, bits + i));
    end = append<u32>(items, lanes_of<u32>(hn::Eq(missing, hn::Zero(d))), end);
    items = hn::Add(items, hn::Set(d, static_cast<u32>(hn::Lanes(d))));
  }
  while (end != passing && end[-1] >= size) --end;
  return static_cast<std::size_t>(std::copy(passing, end, positions) - positions);
}

void hash_32(std::span<const u32> keys, u32* hashes) { hash_block(keys, hashes); }
void hash_64(std::span<const u64> keys, u32* hashes) { hash_block(keys, hashes); }

void rehash_32(std::span<const u32> keys, u32 shards, u32 capacity, u32* homes) {
  rehash(keys, shards, capacity, homes);
}

void rehash_64(std::span<const u64> keys, u32 shards, u32 capacity, u32* homes) {
  rehash(keys, shards, capacity, homes);
}

std::size_t filter_32(std::span<const u32> keys, std::span<const u32> filter,
                      std::uint16_t* positions) {
  return list_passing(keys, filter, positions);
}

std::size_t filter_64(std::span<const u64> keys, std::span<const u32> filter,
                      std::uint16_t* positions) {
  return list_passing(keys, filter, positions);
}

std::size_t collect_32(std::span<const u32> keys, std::size_t first, u32 shard, u32 shards,
                       ShardItems& batch) {
  return collect(keys, first, shard, shards, batch);
}

std::size_t collect_64(std::span<const u64> keys, std::size_t first, u32 shard, u32 shards,
                       ShardItems& batch) {
  return collect(keys, first, shard, shards, batch);
}

}  // namespace lockstep::hashing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::hashing {

SIMD_EXPORT(hash_32);
SIMD_EXPORT(hash_64);
SIMD_EXPORT(collect_32);
SIMD_EXPORT(collect_64);
SIMD_EXPORT(rehash_32);
SIMD_EXPORT(rehash_64);
SIMD_EXPORT(filter_32);
SIMD_EXPORT(filter_64);

void rehash_keys(std::span<const u32> keys, u32 shards, u32 capacity, u32* homes) {
  SIMD_DISPATCH(rehash_32)(keys, shards, capacity, homes);
}

void rehash_keys(std::span<const u64> keys, u32 shards, u32 capacity, u32* homes) {
  SIMD_DISPATCH(rehash_64)(keys, shards, capacity, homes);
}

std::size_t pass_filter(std::span<const u32> keys, std::span<const u32> filter,
                        std::uint16_t* positions) {
  return SIMD_DISPATCH(filter_32)(keys, filter, positions);
}

std::size_t pass_filter(std::span<const u64> keys, std::span<const u32> filter,
                        std::uint16_t* positions) {
  return SIMD_DISPATCH(filter_64)(keys, filter, positions);
}

void hash_keys(std::span<const u32> keys, u32* hashes) { SIMD_DISPATCH(hash_32)(keys, hashes); }
void hash_keys(std::span<const u64> keys, u32* hashes) { SIMD_DISPATCH(hash_64)(keys, hashes); }

std::size_t collect_items(std::span<const u32> keys, std::size_t first, u32 shard, u32 shards,
                          ShardItems& batch) {
  return SIMD_DISPATCH(collect_32)(keys, first, shard, shards, batch);
}

std::size_t collect_items(std::span<const u64> keys, std::size_t first, u32 shard, u32 shards,
                          ShardItems& batch) {
  return SIMD_DISPATCH(collect_64)(keys, first, shard, shards, batch);
}

}  // namespace lockstep::hashing
#endif
