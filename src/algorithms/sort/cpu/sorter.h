// A sample sort of one range: a partition into buckets that fit in the cache, then a leaf sort of
// each. A bucket that is too large for a leaf is copied back and sorted apart.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <limits>
#include <vector>

#include "algorithms/sort/cpu/counting.h"
#include "algorithms/sort/cpu/partition.h"
#include "algorithms/sort/cpu/presorted.h"

namespace lockstep::sorting {

template <class Leaf>
class Sorter {
 public:
  using Range = typename Leaf::Range;

  static constexpr std::size_t scratch_bytes(std::size_t longest) {
    if (longest <= Leaf::kCapacity) return Leaf::scratch_bytes(longest);
    return std::max(Leaf::scratch_bytes(Leaf::kCapacity), Partition<Range>::kScratchBytes);
  }

  Sorter(KeyOrder order, const ThreadScratch& thread_scratch)
      : order_(order), thread_scratch_(thread_scratch) {}

  // `buffer` starts at the first record. It is used only above the leaf's capacity.
  void sort(const Range& records, PartitionBuffer buffer, int depth = 0) const {
    if (records.size == 0 || depth > kMostLevels) return;
    if (records.size > kBlockKeys && finish_if_presorted(records, order_, !Leaf::kHoldsRanks)) {
      return;
    }
    if (records.size <= Leaf::kCapacity)
      return Leaf(records, order_, thread_scratch_.local()).sort_in_place();

    const std::size_t buckets =
        std::clamp(std::bit_floor(records.size / kBucketKeys), kMinBuckets, kMaxBuckets);
    if (depth >= kSampledLevels) {
      return sort_by_buckets(records, BucketMap<Key>(exact_bounds(records), buckets), buffer,
                             depth);
    }
    const std::vector<Key> sample = sorted_sample(records, kSamplesPerBucket * buckets);
    if constexpr (Leaf::kHoldsRanks) {
      const std::span keys(records.keys + records.begin, records.size);
      if (sort_by_counting<Key>(keys, order_, sample, buffer)) return;
    }
    sort_by_buckets(records, BucketMap<Key>(sample, buckets), buffer, depth);
  }

 private:
  using Key = typename Range::Key;
  using Item = typename Range::Item;

  static constexpr std::size_t kBucketKeys = 2048;
  static constexpr std::size_t kMinBuckets = 128;
  static constexpr std::size_t kSamplesPerBucket = 8;
  // Adversarial keys can defeat every sample. From this depth on, buckets divide the exact range
  // evenly, which consumes key bits at each level and so bounds the recursion.
  static constexpr int kSampledLevels = 3;
  // Only keys that another thread keeps changing get deeper.
  static constexpr int kMostLevels = kSampledLevels + 64 / std::countr_zero(kMinBuckets) + 1;

  std::vector<Key> sorted_sample(const Range& records, std::size_t samples) const {
    std::vector<Key> sample(2 * samples);
    for (std::size_t i = 0; i < samples; ++i) {
      sample[i] = *records.load_keys(sample_position(i, samples, records.size), 1, &sample[i]);
    }
    word_ops<Key>().to_ranks(sample.data(), samples, order_, sample.data());
    word_ops<Key>().sort(sample.data(), samples, sample.data(), sample.data() + samples);
    sample.resize(samples);
    return sample;
  }

  Bounds<Key> exact_bounds(const Range& records) const {
    Bounds<Key> all{std::numeric_limits<Key>::max(), 0};
    Key ranks[kBlockKeys];
    for (std::size_t first = 0; first < records.size; first += kBlockKeys) {
      const std::size_t count = std::min(kBlockKeys, records.size - first);
      word_ops<Key>().to_ranks(records.load_keys(first, count, ranks), count, order_, ranks);
      const Bounds<Key> block = word_ops<Key>().bounds(ranks, count);
      all = {std::min(all.least, block.least), std::max(all.greatest, block.greatest)};
    }
    return all;
  }

  void sort_by_buckets(const Range& records, const BucketMap<Key>& map, PartitionBuffer buffer,
                       int depth) const {
    const std::vector<Range> unsorted = fill_buckets(records, map, buffer);
    runtime::parallel_for_each(unsorted.size(), [&](std::size_t i) {
      const Range& bucket = unsorted[i];
      const PartitionBuffer its_buffer = buffer.from(bucket.begin - records.begin);
      if constexpr (Leaf::kHoldsRanks) {
        // A few more splits cost less than another partition, unless other threads would idle. The
        // bucket's share of the buffer is scratch enough for a sort in place.
        if (bucket.size <= std::min(4 * Leaf::kCapacity, records.size / thread_count())) {
          return Leaf(bucket, order_, its_buffer.at(0)).sort_in_place();
        }
      }
      sort(bucket, its_buffer, depth + 1);
    });
  }

  // Partitions the records, and sorts each bucket that fits a leaf into its final range. Returns
  // the ranges of the other buckets, which are still to be sorted.
  std::vector<Range> fill_buckets(const Range& records, const BucketMap<Key>& map,
                                  PartitionBuffer buffer) const {
    const Partition<Range> partition(records, order_, Leaf::kHoldsRanks, map, thread_scratch_,
                                     buffer);
    std::vector<Range> destinations;
    destinations.reserve(map.buckets());
    for (std::size_t bucket = 0, first = 0; bucket < map.buckets(); ++bucket) {
      destinations.push_back(
          records.stored_part(first, partition.size(bucket, partition.stripes())));
      first += destinations.back().size;
    }
    const Key highest_rank =
        std::numeric_limits<Key>::max() >> (8 * sizeof(Key) - order_.bit_count);
    runtime::parallel_for_each(map.buckets(), [&](std::size_t bucket) {
      Range& destination = destinations[bucket];
      if (destination.size > Leaf::kCapacity) {
        if (copy_back(partition, bucket, destination)) return;
      } else if (destination.size != 0) {
        sort_bucket(partition, bucket, map.ranks_in(bucket, highest_rank), destination);
      }
      destination.size = 0;
    });
    std::erase_if(destinations, [](const Range& destination) { return destination.size == 0; });
    return destinations;
  }

  void sort_bucket(const Partition<Range>& partition, std::size_t bucket, Bounds<Key> ranks,
                   const Range& destination) const {
    // A thread takes consecutive buckets, so the next one is most likely its own.
    Lookahead lookahead;
    if (Leaf::kHoldsRanks && bucket + 1 < partition.buckets()) {
      const std::size_t size = partition.size(bucket + 1, partition.stripes());
      if (size <= Leaf::kCapacity) {
        partition.list_for_prefetch(bucket + 1, lookahead);
        lookahead.add(destination.keys + destination.begin + destination.size, size * sizeof(Key));
      }
    }
    const auto pieces = [&](auto take) {
      for (std::size_t stripe = 0; stripe < partition.stripes(); ++stripe) {
        partition.read(bucket, stripe, take);
      }
    };
    Leaf(destination, order_, thread_scratch_.local()).sort_bucket(pieces, ranks, lookahead);
  }

  // Copies an oversized bucket to its final range, unsorted. Returns false if its keys are all
  // equal, as when one frequent key filled it, so that it needs no sort.
  bool copy_back(const Partition<Range>& partition, std::size_t bucket,
                 const Range& destination) const {
    std::atomic<Key> set_in_some = 0;
    std::atomic<Key> clear_in_some = 0;
    runtime::parallel_for_each(partition.stripes(), [&](std::size_t stripe) {
      std::size_t next = partition.size(bucket, stripe);
      Key set = 0;
      Key clear = 0;
      partition.read(bucket, stripe, [&](const Item* items, std::size_t count) {
        for (const Item& item : std::span(items, count)) {
          set |= item.key;
          clear |= ~item.key;
        }
        if constexpr (Leaf::kHoldsRanks) {
          word_ops<Key>().to_keys(reinterpret_cast<const Key*>(items), count, order_,
                                  destination.keys + destination.begin + next);
        } else {
          destination.store(next, items, count);
        }
        next += count;
      });
      set_in_some |= set;
      clear_in_some |= clear;
    });
    return (set_in_some & clear_in_some) != 0;
  }

  KeyOrder order_;
  ThreadScratch thread_scratch_;
};

}  // namespace lockstep::sorting
