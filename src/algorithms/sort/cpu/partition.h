// A stable partition in one pass, with no histogram, by software write-combining.
//
// Each thread keeps one open chunk for each bucket in its scratch, and appends full chunks to its
// stripe of the partition buffer. So memory is written sequentially and in whole cache lines, and a
// bucket is a list of chunks.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <span>
#include <vector>

#include "algorithms/sort/cpu/buckets.h"
#include "algorithms/sort/cpu/records.h"
#include "algorithms/sort/cpu/workspace.h"

namespace lockstep::sorting {

inline constexpr std::size_t kMaxBuckets = 1024;

template <class Range>
class Partition {
 public:
  using Key = typename Range::Key;
  using Item = typename Range::Item;

  static constexpr auto kChunkItems = static_cast<u32>(1024 / std::bit_floor(sizeof(Item)));
  static constexpr std::size_t kChunkBytes = kChunkItems * sizeof(Item);
  static constexpr std::size_t kScratchBytes = kMaxBuckets * kChunkBytes;

  // With `as_ranks`, the items hold ranks in place of keys.
  Partition(const Range& records, KeyOrder order, bool as_ranks, const BucketMap<Key>& map,
            const ThreadScratch& thread_scratch, PartitionBuffer buffer) {
    // Long ranges get more stripes than threads, for load balancing.
    const std::size_t threads = thread_count();
    const std::size_t most = std::clamp(records.size >> 21, threads, 4 * threads);
    const Stripes stripes = Stripes::of(records.size, 4 * PartitionBuffer::kMinRange, most);
    stripes_.resize(stripes.count);
    runtime::parallel_for_each(stripes.count, [&](std::size_t index) {
      Stripe& stripe = stripes_[index];
      stripe.items = reinterpret_cast<Item*>(buffer.at(stripes.begin(index)));
      Scatter scatter(stripe, map.buckets(), stripes.size(index), thread_scratch.local(),
                      records.size * sizeof(Item) > kCachedBytes);
      scatter.add(records, stripes.begin(index), stripes.size(index), order, as_ranks, map.rule());
      scatter.finish();
    });
  }

  std::size_t stripes() const { return stripes_.size(); }
  std::size_t buckets() const { return stripes_.front().first_chunk.size() - 1; }

  // How many of the bucket's items came from the first `stripes` stripes.
  std::size_t size(std::size_t bucket, std::size_t stripes) const {
    std::size_t items = 0;
    for (const Stripe& stripe : std::span(stripes_).first(stripes)) {
      items += (stripe.first_chunk[bucket + 1] - stripe.first_chunk[bucket]) * kChunkItems +
               (stripe.first_leftover[bucket + 1] - stripe.first_leftover[bucket]);
    }
    return items;
  }

  // Calls `take(items, count)` for each piece of the bucket that came from the stripe, in order.
  template <class Take>
  void read(std::size_t bucket, std::size_t stripe_index, Take take) const {
    constexpr std::size_t kChunksAhead = 4;
    const Stripe& stripe = stripes_[stripe_index];
    for (std::size_t i = stripe.first_chunk[bucket]; i < stripe.first_chunk[bucket + 1]; ++i) {
      const std::size_t ahead = stripe.chunks[std::min(i + kChunksAhead, stripe.chunks.size() - 1)];
      prefetch<kChunkBytes>(stripe.items + ahead * kChunkItems);
      take(stripe.items + std::size_t{stripe.chunks[i]} * kChunkItems, kChunkItems);
    }
    take(stripe.items + stripe.first_leftover[bucket],
         std::size_t{stripe.first_leftover[bucket + 1] - stripe.first_leftover[bucket]});
  }

  void list_for_prefetch(std::size_t bucket, Lookahead& lookahead) const {
    for (const Stripe& stripe : stripes_) {
      for (std::size_t i = stripe.first_chunk[bucket]; i < stripe.first_chunk[bucket + 1]; ++i) {
        lookahead.add(stripe.items + std::size_t{stripe.chunks[i]} * kChunkItems, kChunkBytes);
      }
      lookahead.add(
          stripe.items + stripe.first_leftover[bucket],
          (stripe.first_leftover[bucket + 1] - stripe.first_leftover[bucket]) * sizeof(Item));
    }
  }

 private:
  // Up to this size the output is still cached when it is read back. Above it, non-temporal stores
  // are faster.
  static constexpr std::size_t kCachedBytes = std::size_t{8} << 20;

  struct Stripe {
    Item* items = nullptr;            // The full chunks, then each bucket's partial one.
    std::vector<u32> chunks;          // Chunk numbers, by bucket and then in input order.
    std::vector<u32> first_chunk;     // Into `chunks`, for each bucket and for the end.
    std::vector<u32> first_leftover;  // Into `items`, likewise.
  };

  class Scatter {
   public:
    Scatter(Stripe& stripe, std::size_t buckets, std::size_t count, std::byte* scratch,
            bool streams)
        : stripe_(stripe),
          buckets_(buckets),
          open_(reinterpret_cast<Item*>(scratch)),
          streams_(streams) {
      owners_.reserve(count / kChunkItems);
      for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
        ends_[bucket] = static_cast<u32>(bucket * kChunkItems);
      }
    }

    void add(const Range& records, std::size_t begin, std::size_t count, KeyOrder order,
             bool as_ranks, const BucketRule<Key>& rule) {
      alignas(kCacheLineBytes) Key key_buffer[kBlockKeys];
      alignas(kCacheLineBytes) Key ranks[kBlockKeys] = {};
      alignas(kCacheLineBytes) u32 buckets[kBlockKeys + kKeysAhead] = {};
      alignas(kCacheLineBytes) typename Range::Value value_buffer[kBlockKeys];
      for (std::size_t first = begin; first < begin + count; first += kBlockKeys) {
        const std::size_t size = std::min(kBlockKeys, begin + count - first);
        const Key* keys = records.load_keys(first, size, key_buffer);
        const bool converts = size < kBlockKeys || !ranks_are_keys<Key>(order);
        if (converts) ops_.to_ranks(keys, size, order, ranks);
        ops_.to_buckets(converts ? ranks : keys, size, rule, buckets);
        const typename Range::Value* values = nullptr;
        if constexpr (Range::kHasValues) values = records.load_values(first, size, value_buffer);
        for (std::size_t i = 0; i < size; i += kKeysBetweenPrefetches) {
          // Prefetches are spread out, so that loading the next block overlaps scattering this one.
          prefetch<kKeysBetweenPrefetches * sizeof(Key)>(keys + i, 2 * sizeof(ranks));
          if constexpr (Range::kHasValues) {
            prefetch<kKeysBetweenPrefetches * sizeof(*values)>(values + i,
                                                               2 * sizeof(value_buffer));
          }
          scatter(as_ranks && converts ? ranks : keys, values, buckets, i,
                  std::min(size, i + kKeysBetweenPrefetches));
        }
      }
    }

    void finish() {
      if (streams_) ops_.finish_streams();
      std::vector<u32>& first_chunk = stripe_.first_chunk;
      first_chunk.assign(buckets_ + 1, 0);
      for (const std::uint16_t owner : owners_) ++first_chunk[owner];
      std::partial_sum(first_chunk.begin(), first_chunk.end(), first_chunk.begin());
      stripe_.chunks.resize(owners_.size());
      for (std::size_t chunk = owners_.size(); chunk-- > 0;) {
        stripe_.chunks[--first_chunk[owners_[chunk]]] = static_cast<u32>(chunk);
      }

      stripe_.first_leftover.resize(buckets_ + 1);
      auto next = static_cast<u32>(owners_.size() * kChunkItems);
      for (std::size_t bucket = 0; bucket < buckets_; ++bucket) {
        const u32 leftovers = ends_[bucket] % kChunkItems;
        std::copy_n(open_ + bucket * kChunkItems, leftovers, stripe_.items + next);
        stripe_.first_leftover[bucket] = next;
        next += leftovers;
      }
      stripe_.first_leftover[buckets_] = next;
    }

   private:
    static constexpr std::size_t kKeysBetweenPrefetches = 64;
    // The open chunks exceed the L1 cache, and store misses retire one at a time, so each
    // destination is prefetched this many keys ahead.
    static constexpr std::size_t kKeysAhead = 12;

    void scatter(const Key* keys, [[maybe_unused]] const typename Range::Value* values,
                 const u32* buckets, std::size_t first, std::size_t last) {
      Item* const open = open_;
#pragma GCC unroll 4
      for (std::size_t i = first; i < last; ++i) {
        __builtin_prefetch(open + ends_[buckets[i + kKeysAhead]]);
        const u32 bucket = buckets[i];
        const u32 end = ends_[bucket];
        ends_[bucket] = end + 1;
        if constexpr (Range::kHasValues) {
          open[end] = {keys[i], values[i].bits};
        } else {
          open[end] = {keys[i]};
        }
        if ((end + 1) % kChunkItems == 0) [[unlikely]] {
          close_chunk(bucket);
        }
      }
    }

    [[gnu::noinline]] void close_chunk(u32 bucket) {
      ends_[bucket] -= kChunkItems;
      Item* const to = stripe_.items + owners_.size() * kChunkItems;
      if (streams_) {
        ops_.stream(open_ + ends_[bucket], kChunkBytes, to);
      } else {
        std::copy_n(open_ + ends_[bucket], kChunkItems, to);
      }
      owners_.push_back(static_cast<std::uint16_t>(bucket));
    }

    const WordOps<Key>& ops_ = word_ops<Key>();
    Stripe& stripe_;
    std::size_t buckets_;
    Item* open_;
    bool streams_;
    std::vector<std::uint16_t> owners_;  // The bucket of each full chunk.
    u32 ends_[kMaxBuckets];              // Into `open_`.
  };

  std::vector<Stripe> stripes_;
};

}  // namespace lockstep::sorting
