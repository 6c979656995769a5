#include "algorithms/hash/cpu/partition.h"

#include <atomic>
#include <mutex>
#include <numeric>

namespace lockstep::hashing {
namespace {

// A vector scan costs about a fifth as much as sorting a row.
constexpr u32 kMostScanningShards = 4;
// A tile's rows stay in the L2 cache while they are gathered.
constexpr std::size_t kMostTileRows = std::size_t{1} << 14;
constexpr std::size_t kLeastTileRows = 2 * kBlockItems;
constexpr std::size_t kTilesPerShard = 8;

using ShardCounts = std::array<u32, kMaxShards>;

// Writes each key's shard, and adds it to `counts`.
template <class Key>
void assign_shards(std::span<const Key> keys, u32 shards, u8* owners, ShardCounts& counts) {
  static_assert(kMaxShards <= 256);
  std::array<u32, kBlockItems> hashes;
  for (std::size_t first = 0; first < keys.size(); first += kBlockItems) {
    const std::size_t count = std::min(kBlockItems, keys.size() - first);
    hash_keys(keys.subspan(first, count), hashes.data());
    for (std::size_t i = 0; i < count; ++i) {
      owners[first + i] = static_cast<u8>(split_hash(hashes[i], shards).shard);
    }
  }
  // Apart, so that the loop above is vectorized. In turns, so that increments seldom wait for each
  // other.
  constexpr std::size_t kTurns = 4;
  std::array<ShardCounts, kTurns> partial;
  for (ShardCounts& each : partial) std::fill_n(each.begin(), shards, 0);
  std::size_t i = 0;
  for (; i + kTurns <= keys.size(); i += kTurns) {
    for (std::size_t turn = 0; turn < kTurns; ++turn) ++partial[turn][owners[i + turn]];
  }
  for (; i < keys.size(); ++i) ++counts[owners[i]];
  for (const ShardCounts& each : partial) {
    for (u32 shard = 0; shard < shards; ++shard) counts[shard] += each[shard];
  }
}

// Forced inline, since GCC drops a call that only prefetches.
template <class T>
[[gnu::always_inline]] inline void prefetch_all(const T* first, const T* end) {
  for (std::ptrdiff_t i = 0; i < end - first; i += 64 / sizeof(T))
    __builtin_prefetch(first + i, 0, 2);
}

}  // namespace

template <class Key, class Value>
Partitioner<Key, Value>::Partitioner(runtime::Context& cpu, std::size_t shards, std::size_t rows,
                                     MissingValues missing)
    : shards_(static_cast<u32>(shards)), missing_(missing) {
  if (shards <= kMostScanningShards) return;
  max_tiles_ = std::min(rows / kLeastTileRows + 1, kTilesPerShard * shards);
  capacity_ = runtime::round_up(std::min(rows + 1, max_tiles_ * kMostTileRows), kBlockItems);
  tiles_.reserve(max_tiles_);
  const std::size_t bytes =
      capacity_ * (sizeof(Key) + sizeof(Value)) + max_tiles_ * (shards + 1) * sizeof(u32);
  keys_ = scratch_.emplace(cpu.scratch(bytes)).region().template host<Key>();
  values_ = reinterpret_cast<Value*>(keys_ + capacity_);
  bounds_ = reinterpret_cast<u32*>(values_ + capacity_);
}

template <class Key, class Value>
void Partitioner<Key, Value>::run(std::span<const Rows<Key, Value>> pieces, const Apply& apply) {
  std::size_t rows = 0;
  for (const Rows<Key, Value>& piece : pieces) rows += piece.count;
  if (shards_ <= kMostScanningShards) return scan(pieces, rows, apply);

  const std::size_t tile_rows = std::clamp(rows / max_tiles_ + 1, kLeastTileRows, kMostTileRows);
  std::size_t taken = 0;
  for (const Rows<Key, Value>& piece : pieces) {
    for (std::size_t first = 0; first < piece.count;) {
      const std::size_t count = std::min({tile_rows, piece.count - first, capacity_ - taken});
      tiles_.push_back({piece, u32(first), u32(count), u32(taken)});
      first += count;
      taken += count;
      const bool is_full = tiles_.size() == max_tiles_ || taken == capacity_;
      if (is_full && !run_tiles(std::exchange(taken, 0), apply)) return;
    }
  }
  if (taken != 0) run_tiles(taken, apply);
}

template <class Key, class Value>
void Partitioner<Key, Value>::scan(std::span<const Rows<Key, Value>> pieces, std::size_t rows,
                                   const Apply& apply) const {
  std::atomic<bool> stopped = false;
  for_each_task(shards_, rows, [&](u32 shard) {
    ShardItems batch;
    for (const Rows<Key, Value>& piece : pieces) {
      for (std::size_t next = 0; next < piece.count && !stopped;) {
        next = collect_items({piece.keys, piece.count}, next, shard, shards_, batch);
        if (batch.count != 0 && !apply(shard, batch, piece.keys, piece.values)) stopped = true;
      }
    }
  });
}

template <class Key, class Value>
bool Partitioner<Key, Value>::run_tiles(std::size_t rows, const Apply& apply) {
  for_each_task(tiles_.size(), rows, [&](u32 tile) { sort_tile(tile); });
  std::atomic<bool> stopped = false;
  for_each_task(shards_, rows, [&](u32 shard) {
    if (!stopped && !apply_segments(shard, apply)) stopped = true;
  });
  tiles_.clear();
  return !stopped;
}

template <class Key, class Value>
void Partitioner<Key, Value>::sort_tile(std::size_t index) const {
  const Tile tile = tiles_[index];
  const std::size_t count = tile.count;
  const std::span keys(tile.piece.keys + tile.first, count);
  std::array<u8, kMostTileRows> owners;
  ShardCounts next{};
  assign_shards(keys, shards_, owners.data(), next);
  std::exclusive_scan(next.begin(), next.begin() + shards_, bounds_of(index), tile.sorted_first);
  bounds_of(index)[shards_] = tile.sorted_first + tile.count;
  for (u32 shard = 0; shard < shards_; ++shard) {
    next[shard] = bounds_of(index)[shard] - tile.sorted_first;
  }

  // Only the order is scattered, within the L1 cache. Scattering the rows themselves takes twice as
  // long, since each line of the output is then a cache miss that the hardware does not foresee.
  std::array<std::uint16_t, kMostTileRows> order;
  const Value* const values =
      tile.piece.values != nullptr ? tile.piece.values + tile.first : nullptr;
  constexpr std::size_t kStep = 64 / sizeof(Value);
  for (std::size_t first = 0; first < count; first += kStep) {
    if (values != nullptr) __builtin_prefetch(values + first, 0, 2);
    const std::size_t end = std::min(first + kStep, count);
#pragma GCC unroll 8
    for (std::size_t i = first; i < end; ++i) {
      order[next[owners[i]]++] = static_cast<std::uint16_t>(i);
    }
  }
  const auto gather = [&](auto* to, auto item_at) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) to[i] = item_at(order[i]);
  };
  gather(keys_ + tile.sorted_first, [=](u32 row) { return keys[row]; });
  if (values != nullptr) {
    gather(values_ + tile.sorted_first, [=](u32 row) { return values[row]; });
  } else if (missing_ == MissingValues::Indices) {
    gather(values_ + tile.sorted_first, [=](u32 row) { return tile.first + row; });
  }
}

// Hashing a key again, with vectors, is cheaper than moving its hash along with it.
template <class Key, class Value>
bool Partitioner<Key, Value>::apply_segments(u32 shard, const Apply& apply) const {
  const bool has_values = tiles_[0].piece.values != nullptr || missing_ == MissingValues::Indices;
  ShardItems batch;
  batch.count = 0;
  const auto apply_batch = [&] {
    for (u32& hash : std::span(batch.hashes.data(), batch.count)) {
      hash = split_hash(hash, shards_).hash;
    }
    const bool proceeds = apply(shard, batch, keys_, has_values ? values_ : nullptr);
    batch.count = 0;
    return proceeds;
  };
  for (std::size_t tile = 0; tile < tiles_.size(); ++tile) {
    // A segment is too short for the hardware's prefetcher.
    if (tile + 1 < tiles_.size()) {
      const u32* const later = bounds_of(tile + 1) + shard;
      prefetch_all(keys_ + later[0], keys_ + later[1]);
      if (has_values) prefetch_all(values_ + later[0], values_ + later[1]);
    }
    const u32 end = bounds_of(tile)[shard + 1];
    for (u32 first = bounds_of(tile)[shard]; first < end;) {
      const u32 count = std::min(end - first, static_cast<u32>(kBlockItems - batch.count));
      hash_keys({keys_ + first, count}, &batch.hashes[batch.count]);
      std::iota(&batch.items[batch.count], &batch.items[batch.count + count], first);
      first += count;
      batch.count += count;
      if (batch.count == kBlockItems && !apply_batch()) return false;
    }
  }
  return batch.count == 0 || apply_batch();
}

template <class Key>
std::array<u32, kMaxShards> count_by_shard(std::span<const Key> keys, u32 shards) {
  ShardCounts totals{};
  if (shards == 1) return {static_cast<u32>(keys.size())};
  std::mutex totals_mutex;
  runtime::parallel_for_ranges(keys.size(), kMostTileRows, [&](std::size_t first, std::size_t end) {
    ShardCounts counts{};
    std::array<u8, kBlockItems> owners;
    for (; first < end; first += kBlockItems) {
      assign_shards(keys.subspan(first, std::min(kBlockItems, end - first)), shards, owners.data(),
                    counts);
    }
    const std::lock_guard lock(totals_mutex);
    for (u32 shard = 0; shard < shards; ++shard) totals[shard] += counts[shard];
  });
  return totals;
}

template class Partitioner<u32, u32>;
template class Partitioner<u32, u64>;
template class Partitioner<u64, u32>;
template class Partitioner<u64, u64>;
template ShardCounts count_by_shard(std::span<const u32>, u32);
template ShardCounts count_by_shard(std::span<const u64>, u32);

}  // namespace lockstep::hashing
