#include "algorithms/sort/cpu/counting.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "algorithms/sort/cpu/records.h"

namespace lockstep::sorting {
namespace {

constexpr std::size_t kMinKeysPerCounter = 4;
constexpr std::size_t kMinKeysPerOutlier = 256;
constexpr std::size_t kCountersPerTask = std::size_t{1} << 18;

// Two histogram layouts with one interface: `slot_of` gives a rank's counter, `counts` says whether
// that counter is really the rank's, and `listed_rank` enumerates the counted ranks in ascending
// order.

// A counter for every rank in a range.
template <class Key>
class DenseCounters {
 public:
  static std::optional<DenseCounters> around(std::span<const Key> sample) {
    const std::size_t trimmed = sample.size() / kMinKeysPerOutlier / 4;
    const Key least = sample[trimmed];
    const Key spread = sample[sample.size() - 1 - trimmed] - least;
    if (spread > kMaxSpread) return std::nullopt;
    // The sample will have missed the rare ranks at either end.
    const Key margin = spread / 4 + 16;
    const Key size = spread + 2 * margin;
    return DenseCounters(
        std::min(least - std::min(least, margin), std::numeric_limits<Key>::max() - size + 1),
        size);
  }

  std::size_t slots() const { return size_; }
  std::size_t slot_of(Key rank) const { return rank - least_; }
  bool counts(std::size_t slot, Key /*rank*/) const { return slot < size_; }
  std::size_t listed() const { return size_; }
  Key listed_rank(std::size_t i) const { return least_ + static_cast<Key>(i); }

 private:
  // Keeps the histogram within the L2 cache.
  static constexpr Key kMaxSpread = 160'000;

  DenseCounters(Key least, std::size_t size) : least_(least), size_(size) {}

  Key least_;
  std::size_t size_;
};

// A counter for each distinct rank of the sample, in a perfect hash table.
template <class Key>
class HashedCounters {
 public:
  static std::optional<HashedCounters> of(std::span<const Key> sample, std::vector<Key>& storage) {
    std::vector<Key> ranks;
    std::ranges::unique_copy(sample, std::back_inserter(ranks));
    if (ranks.size() > std::min(kMaxRanks, sample.size() / 8)) return std::nullopt;
    storage.resize(kSlots);
    storage.insert(storage.end(), ranks.begin(), ranks.end());
    HashedCounters few(storage.data(), ranks.size());
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      few.multiplier_ *= kGoldenRatio;
      // Empty slots hold the first rank. It hashes to a slot of its own, so it never matches these.
      std::fill_n(storage.begin(), kSlots, ranks[0]);
      for (const Key rank : ranks) storage[few.slot_of(rank)] = rank;
      const auto has_slot = [&](Key rank) { return few.counts(few.slot_of(rank), rank); };
      if (std::ranges::all_of(ranks, has_slot)) return few;
    }
    return std::nullopt;
  }

  std::size_t slots() const { return kSlots; }
  std::size_t slot_of(Key rank) const { return rank * multiplier_ >> (64 - kSlotBits); }
  bool counts(std::size_t slot, Key rank) const { return table_[slot] == rank; }
  std::size_t listed() const { return listed_; }
  Key listed_rank(std::size_t i) const { return table_[kSlots + i]; }

 private:
  static constexpr int kSlotBits = 13;
  static constexpr std::size_t kSlots = std::size_t{1} << kSlotBits;
  // With this many ranks, one multiplier in 55 has no collision.
  static constexpr std::size_t kMaxRanks = 256;
  static constexpr int kAttempts = 200;
  static constexpr u64 kGoldenRatio = 0x9E3779B97F4A7C15u;

  HashedCounters(const Key* table, std::size_t listed) : table_(table), listed_(listed) {}

  const Key* table_;  // The slots, and then the list.
  std::size_t listed_;
  u64 multiplier_ = 1;
};

// Builds the histogram of one stripe. Returns false if there are too many outliers, here or in
// another stripe.
template <class Key, class Counters>
bool count_stripe(std::span<const Key> keys, KeyOrder order, Counters counters,
                  const std::atomic<bool>& given_up, u32* counts, std::vector<Key>& outliers) {
  std::fill_n(counts, counters.slots(), 0);
  alignas(kCacheLineBytes) Key ranks[kBlockKeys];
  for (std::size_t first = 0; first < keys.size(); first += kBlockKeys) {
    const std::size_t count = std::min(kBlockKeys, keys.size() - first);
    word_ops<Key>().to_ranks(&keys[first], count, order, ranks);
    prefetch<sizeof(ranks)>(&keys[first], 2 * sizeof(ranks));
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t slot = counters.slot_of(ranks[i]);
      if (counters.counts(slot, ranks[i])) [[likely]] {
        ++counts[slot];
      } else {
        outliers.push_back(ranks[i]);
      }
    }
    if (given_up || outliers.size() > first / kMinKeysPerOutlier + kBlockKeys) return false;
  }
  return true;
}

// Writes the sorted keys. `ends` is the inclusive prefix sum of the histogram, in listed order, and
// `outliers` are sorted ranks to merge in.
template <class Key, class Counters>
void write_keys(std::span<Key> keys, KeyOrder order, Counters counters, std::span<const u32> ends,
                std::span<const Key> outliers) {
  const auto run_at = [&](std::size_t position) {
    return static_cast<std::size_t>(std::ranges::upper_bound(ends, position) - ends.begin());
  };
  const auto outliers_before = [&](std::size_t position) {
    if (position == 0) return outliers.begin();
    return std::ranges::lower_bound(outliers, counters.listed_rank(run_at(position - 1)));
  };
  for_each_piece(ends.back(), [&](std::size_t first, std::size_t count) {
    const std::size_t last = first + count;
    auto outlier = outliers_before(first);
    Key* to = keys.data() + first + (outlier - outliers.begin());
    for (std::size_t run = run_at(first); first < last; ++run) {
      const Key rank = counters.listed_rank(run);
      while (outlier != outliers.end() && *outlier < rank) *to++ = key_of(*outlier++, order);
      const std::size_t stop = std::min<std::size_t>(ends[run], last);
      to = std::fill_n(to, stop - first, key_of(rank, order));
      first = stop;
    }
  });
  const std::span<const Key> highest(outliers_before(ends.back()), outliers.end());
  word_ops<Key>().to_keys(highest.data(), highest.size(), order, keys.last(highest.size()).data());
}

template <class Key, class Counters>
bool sort_with(Counters counters, std::span<Key> keys, KeyOrder order, PartitionBuffer buffer) {
  const std::size_t shortest =
      std::max(kMinKeysPerCounter * counters.slots(), 4 * PartitionBuffer::kMinRange);
  if (keys.size() < shortest) return false;
  const Stripes stripes = Stripes::of(keys.size(), shortest, thread_count());
  const auto counts_of = [&](std::size_t stripe) {
    return reinterpret_cast<u32*>(buffer.at(stripes.begin(stripe)));
  };
  std::vector<std::vector<Key>> outliers_of(stripes.count);
  std::atomic<bool> given_up = false;
  runtime::parallel_for_each(stripes.count, [&](std::size_t stripe) {
    const auto part = keys.subspan(stripes.begin(stripe), stripes.size(stripe));
    if (!count_stripe<Key>(part, order, counters, given_up, counts_of(stripe),
                           outliers_of[stripe])) {
      given_up = true;
    }
  });
  if (given_up) return false;

  const std::span ends(counts_of(0) + counters.slots(), counters.listed());
  runtime::parallel_for_ranges(ends.size(), kCountersPerTask / stripes.count + 1,
                               [&](std::size_t begin, std::size_t end) {
                                 std::ranges::fill(ends.subspan(begin, end - begin), 0);
                                 for (std::size_t stripe = 0; stripe < stripes.count; ++stripe) {
                                   const u32* const counts = counts_of(stripe);
                                   for (std::size_t i = begin; i < end; ++i) {
                                     ends[i] += counts[counters.slot_of(counters.listed_rank(i))];
                                   }
                                 }
                               });
  std::vector<Key> outliers;
  for (const std::vector<Key>& some : outliers_of) {
    outliers.insert(outliers.end(), some.begin(), some.end());
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Key> temp(outliers.size());
  word_ops<Key>().sort(outliers.data(), outliers.size(), outliers.data(), temp.data());
  write_keys<Key>(keys, order, counters, ends, outliers);
  return true;
}

}  // namespace

template <class Key>
bool sort_by_counting(std::span<Key> keys, KeyOrder order, std::span<const Key> sorted_sample,
                      PartitionBuffer buffer) {
  if (const auto window = DenseCounters<Key>::around(sorted_sample)) {
    if (sort_with(*window, keys, order, buffer)) return true;
  }
  std::vector<Key> table;
  const auto few = HashedCounters<Key>::of(sorted_sample, table);
  return few && sort_with(*few, keys, order, buffer);
}

template bool sort_by_counting(std::span<u32>, KeyOrder, std::span<const u32>, PartitionBuffer);
template bool sort_by_counting(std::span<u64>, KeyOrder, std::span<const u64>, PartitionBuffer);

}  // namespace lockstep::sorting
