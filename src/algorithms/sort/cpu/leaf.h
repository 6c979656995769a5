// The base cases of the sort, for a range that fits one thread's scratch. `sort_in_place` sorts the
// records where they are. `sort_bucket` reads a partition's bucket and writes it, sorted, to the
// records' range: `bucket(take)` calls `take(items, count)` for each piece.
#pragma once

#include <algorithm>
#include <cstring>

#include "algorithms/sort/cpu/digit_sort.h"
#include "algorithms/sort/cpu/records.h"
#include "algorithms/sort/cpu/workspace.h"

namespace lockstep::sorting {

// An unstable sort of keys without values. The partition has already converted them to ranks.
template <class Key>
class RankLeaf {
 public:
  using Range = Records<Key, 0>;
  static constexpr bool kHoldsRanks = true;
  static constexpr std::size_t kCapacity = std::size_t{1} << 17;

  static constexpr std::size_t scratch_bytes(std::size_t size) {
    return 2 * round_to_cache_lines(size * sizeof(Key));
  }

  RankLeaf(const Range& records, KeyOrder order, std::byte* scratch)
      : keys_(records.keys + records.begin),
        size_(records.size),
        order_(order),
        temp_(reinterpret_cast<Key*>(scratch)) {}

  // Uses only the first half of the scratch.
  void sort_in_place() {
    const bool converts = !ranks_are_keys<Key>(order_);
    if (converts) ops_.to_ranks(keys_, size_, order_, keys_);
    ops_.sort(keys_, size_, keys_, temp_);
    if (converts) ops_.to_keys(keys_, size_, order_, keys_);
  }

  template <class Bucket>
  void sort_bucket(Bucket bucket, Bounds<Key> ranks, Lookahead& lookahead) {
    Key* const collected = temp_ + round_to_cache_lines(size_ * sizeof(Key)) / sizeof(Key);
    Key* end = collected;
    bucket([&](const typename Range::Item* items, std::size_t count) {
      // GCC would make a `memcpy` of this size a string instruction, which is slower on AMD.
      std::memmove(end, items, count * sizeof(Key));
      end += count;
    });
    ops_.sort_bucket(collected, size_, ranks, keys_, temp_, lookahead);
    if (!ranks_are_keys<Key>(order_)) ops_.to_keys(keys_, size_, order_, keys_);
  }

 private:
  const WordOps<Key>& ops_ = word_ops<Key>();
  Key* keys_;
  std::size_t size_;
  KeyOrder order_;
  Key* temp_;
};

// A stable sort: computes the sorting permutation of the ranks, and then gathers each record once.
template <class Key, std::size_t ValueBytes>
class StableLeaf {
 public:
  using Range = Records<Key, ValueBytes>;
  static constexpr bool kHoldsRanks = false;
  static constexpr std::size_t kCapacity = std::size_t{1} << 16;

  static constexpr std::size_t scratch_bytes(std::size_t size) {
    // This also covers the two copies that a digit sort needs.
    return 2 * round_to_cache_lines(size * sizeof(Key)) + round_to_cache_lines(size * ValueBytes) +
           round_to_cache_lines(work_size(size) * sizeof(u64));
  }

  StableLeaf(const Range& records, KeyOrder order, std::byte* scratch)
      : records_(records), order_(order), scratch_(scratch) {
    BumpAllocator allocator(scratch);
    keys_ = allocator.take<Key>(records.size);
    values_ = allocator.take<Value>(Range::kHasValues ? records.size : 0);
    work_ = allocator.take<u64>(work_size(records.size));
    ranks_ = allocator.take<Key>(records.size);
  }

  void sort_in_place() {
    const std::size_t size = records_.size;
    if (const Key* keys = records_.load_keys(0, size, keys_); keys != keys_) {
      std::copy_n(keys, size, keys_);
    }
    if constexpr (Range::kHasValues) {
      if (const Value* values = records_.load_values(0, size, values_); values != values_) {
        std::copy_n(values, size, values_);
      }
    }
    sort(false);
  }

  template <class Bucket>
  void sort_bucket(Bucket bucket, Bounds<Key> ranks, Lookahead& /*lookahead*/) {
    if (const auto by_digits = DigitSort<Range>::plan(ranks, records_.size, order_)) {
      return by_digits->run(bucket, records_, reinterpret_cast<typename Range::Item*>(scratch_));
    }
    std::size_t collected = 0;
    bucket([&](const typename Range::Item* items, std::size_t count) {
      Key* __restrict const keys = keys_ + collected;
      [[maybe_unused]] Value* __restrict const values = values_ + collected;
      for (std::size_t i = 0; i < count; ++i) {
        keys[i] = items[i].key;
        if constexpr (Range::kHasValues) values[i].bits = items[i].value;
      }
      collected += count;
    });
    sort(true);
  }

 private:
  using Value = typename Range::Value;

  static constexpr std::size_t work_size(std::size_t size) { return 2 * size + 16; }

  void sort(bool evenly_spread) {
    const WordOps<Key>& ops = word_ops<Key>();
    const std::size_t size = records_.size;
    const bool converts = !ranks_are_keys<Key>(order_);
    if (converts) ops.to_ranks(keys_, size, order_, ranks_);
    ops.stable_order(converts ? ranks_ : keys_, size, evenly_spread, work_);
    if (records_.writes_keys()) gather(keys_, records_.keys + records_.begin);
    if constexpr (Range::kHasValues) gather(values_, records_.values + records_.begin);
  }

  template <class T>
  void gather(const T* from, T* to) const {
    constexpr std::size_t kStep = kCacheLineBytes / sizeof(T);
    const auto* const positions = reinterpret_cast<const u32*>(work_);
    const std::size_t size = records_.size;
    std::size_t first = 0;
    for (; first + kStep <= size; first += kStep) {
      prefetch<kCacheLineBytes>(to + first, 32 * kCacheLineBytes);
#pragma GCC unroll 16
      for (std::size_t i = 0; i < kStep; ++i) to[first + i] = from[positions[first + i]];
    }
    for (; first < size; ++first) to[first] = from[positions[first]];
  }

  Range records_;
  KeyOrder order_;
  std::byte* scratch_;
  Key* keys_;
  Value* values_;
  u64* work_;
  Key* ranks_;
};

}  // namespace lockstep::sorting
