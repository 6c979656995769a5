// Sorts one range: a partition into buckets that fit in the cache, then a leaf sort of each.
// A bucket that turns out too large goes back to its place and is sorted as a range of its own.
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

  static constexpr std::size_t desk_bytes(std::size_t longest) {
    if (longest <= Leaf::kCapacity) return Leaf::desk_bytes(longest);
    return std::max(Leaf::desk_bytes(Leaf::kCapacity), Partition<Range>::kDeskBytes);
  }

  Sorter(KeyOrder order, const Desks& desks) : order_(order), desks_(desks) {}

  // The pool starts at the first record. It is used only above the leaf's capacity.
  void sort(const Range& records, Pool pool, int depth = 0) const {
    if (records.size == 0) return;
    if (records.size > kBlockKeys && finish_if_presorted(records, order_, !Leaf::kHoldsRanks)) {
      return;
    }
    if (records.size <= Leaf::kCapacity)
      return Leaf(records, order_, desks_.mine()).sort_in_place();

    const std::size_t buckets =
        std::clamp(std::bit_floor(records.size / kBucketKeys), kFewestBuckets, kMaxBuckets);
    if (depth >= kSampledLevels) {
      return sort_by_buckets(records, BucketMap<Key>(exact_bounds(records), buckets), pool, depth);
    }
    const std::vector<Key> sample = sorted_sample(records, kSamplesPerBucket * buckets);
    if constexpr (Leaf::kHoldsRanks) {
      const std::span keys(records.keys + records.begin, records.size);
      if (sort_by_counting<Key>(keys, order_, sample, pool)) return;
    }
    sort_by_buckets(records, BucketMap<Key>(sample, buckets), pool, depth);
  }

 private:
  using Key = typename Range::Key;
  using Item = typename Range::Item;

  static constexpr std::size_t kBucketKeys = 2048;
  static constexpr std::size_t kFewestBuckets = 128;
  static constexpr std::size_t kSamplesPerBucket = 8;
  // Keys can be arranged to defeat every sample. Exact bounds always use up some of their bits.
  static constexpr int kSampledLevels = 3;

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

  void sort_by_buckets(const Range& records, const BucketMap<Key>& map, Pool pool,
                       int depth) const {
    const std::vector<Range> unsorted = fill_buckets(records, map, pool);
    runtime::parallel_for_each(unsorted.size(), [&](std::size_t i) {
      sort(unsorted[i], pool.from(unsorted[i].begin - records.begin), depth + 1);
    });
  }

  // Moves each record to its bucket's place, and returns the places that are still to be sorted.
  std::vector<Range> fill_buckets(const Range& records, const BucketMap<Key>& map,
                                  Pool pool) const {
    const Partition<Range> partition(records, order_, Leaf::kHoldsRanks, map, desks_, pool);
    std::vector<Range> places;
    places.reserve(map.buckets());
    for (std::size_t bucket = 0, first = 0; bucket < map.buckets(); ++bucket) {
      places.push_back(records.stored_part(first, partition.size(bucket, partition.stripes())));
      first += places.back().size;
    }
    const Key highest_rank =
        std::numeric_limits<Key>::max() >> (8 * sizeof(Key) - order_.bit_count);
    runtime::parallel_for_each(map.buckets(), [&](std::size_t bucket) {
      Range& place = places[bucket];
      if (place.size > Leaf::kCapacity) {
        if (put_back(partition, bucket, place)) return;
      } else if (place.size != 0) {
        sort_bucket(partition, bucket, map.ranks_in(bucket, highest_rank), place);
      }
      place.size = 0;
    });
    std::erase_if(places, [](const Range& place) { return place.size == 0; });
    return places;
  }

  void sort_bucket(const Partition<Range>& partition, std::size_t bucket, Bounds<Key> ranks,
                   const Range& place) const {
    const auto pieces = [&](auto take) {
      for (std::size_t stripe = 0; stripe < partition.stripes(); ++stripe) {
        partition.read(bucket, stripe, take);
      }
    };
    Leaf(place, order_, desks_.mine()).sort_bucket(pieces, ranks);
  }

  // Returns whether the keys differ. Often they do not, since one frequent key filled the bucket.
  bool put_back(const Partition<Range>& partition, std::size_t bucket, const Range& place) const {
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
                                  place.keys + place.begin + next);
        } else {
          place.store(next, items, count);
        }
        next += count;
      });
      set_in_some |= set;
      clear_in_some |= clear;
    });
    return (set_in_some & clear_in_some) != 0;
  }

  KeyOrder order_;
  Desks desks_;
};

}  // namespace lockstep::sorting
