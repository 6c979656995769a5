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

constexpr std::size_t kFewestKeysPerCounter = 4;
constexpr std::size_t kFewestKeysPerStray = 256;

// Both kinds of counters map a rank to a slot, and list the ranks that they count in rising order.

// A counter for every rank in a range.
template <class Key>
class Window {
 public:
  static std::optional<Window> around(std::span<const Key> sample) {
    const std::size_t outliers = sample.size() / kFewestKeysPerStray / 4;
    const Key least = sample[outliers];
    const Key spread = sample[sample.size() - 1 - outliers] - least;
    if (spread > kWidestSpread) return std::nullopt;
    // The sample will have missed the rare ranks at either end.
    const Key margin = spread / 4 + 16;
    const Key size = spread + 2 * margin;
    return Window(
        std::min(least - std::min(least, margin), std::numeric_limits<Key>::max() - size + 1),
        size);
  }

  std::size_t slots() const { return size_; }
  std::size_t slot_of(Key rank) const { return rank - least_; }
  bool counts(std::size_t slot, Key /*rank*/) const { return slot < size_; }
  std::size_t listed() const { return size_; }
  Key listed_rank(std::size_t i) const { return least_ + static_cast<Key>(i); }

 private:
  // The counters must stay in the second-level cache.
  static constexpr Key kWidestSpread = 160'000;

  Window(Key least, std::size_t size) : least_(least), size_(size) {}

  Key least_;
  std::size_t size_;
};

// A counter for each rank of the sample, in a hash table without collisions.
template <class Key>
class FewRanks {
 public:
  static std::optional<FewRanks> of(std::span<const Key> sample, std::vector<Key>& storage) {
    std::vector<Key> ranks;
    std::ranges::unique_copy(sample, std::back_inserter(ranks));
    if (ranks.size() > std::min(kMostRanks, sample.size() / 8)) return std::nullopt;
    storage.resize(kSlots);
    storage.insert(storage.end(), ranks.begin(), ranks.end());
    FewRanks few(storage.data(), ranks.size());
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      few.multiplier_ *= kGoldenRatio;
      // The first rank marks an empty slot: it is only ever looked for in its own.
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
  static constexpr std::size_t kMostRanks = 256;
  static constexpr int kAttempts = 200;
  static constexpr u64 kGoldenRatio = 0x9E3779B97F4A7C15u;

  FewRanks(const Key* table, std::size_t listed) : table_(table), listed_(listed) {}

  const Key* table_;  // The slots, and then the list.
  std::size_t listed_;
  u64 multiplier_ = 1;
};

// Returns false if there are too many strays, or once another stripe has given up.
template <class Key, class Counters>
bool count_stripe(std::span<const Key> keys, KeyOrder order, Counters counters,
                  const std::atomic<bool>& given_up, u32* counts, std::vector<Key>& strays) {
  std::fill_n(counts, counters.slots(), 0);
  alignas(kLineBytes) Key ranks[kBlockKeys];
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
        strays.push_back(ranks[i]);
      }
    }
    if (given_up || strays.size() > first / kFewestKeysPerStray + kBlockKeys) return false;
  }
  return true;
}

// `ends[i]` is the number of counted keys up to the listed rank i. The strays are sorted ranks.
template <class Key, class Counters>
void write_keys(std::span<Key> keys, KeyOrder order, Counters counters, std::span<const u32> ends,
                std::span<const Key> strays) {
  const auto run_at = [&](std::size_t position) {
    return static_cast<std::size_t>(std::ranges::upper_bound(ends, position) - ends.begin());
  };
  const auto strays_before = [&](std::size_t position) {
    if (position == 0) return strays.begin();
    return std::ranges::lower_bound(strays, counters.listed_rank(run_at(position - 1)));
  };
  for_each_piece(ends.back(), [&](std::size_t first, std::size_t count) {
    const std::size_t last = first + count;
    auto stray = strays_before(first);
    Key* to = keys.data() + first + (stray - strays.begin());
    for (std::size_t run = run_at(first); first < last; ++run) {
      const Key rank = counters.listed_rank(run);
      while (stray != strays.end() && *stray < rank) *to++ = key_of(*stray++, order);
      const std::size_t stop = std::min<std::size_t>(ends[run], last);
      to = std::fill_n(to, stop - first, key_of(rank, order));
      first = stop;
    }
  });
  const std::span<const Key> highest(strays_before(ends.back()), strays.end());
  word_ops<Key>().to_keys(highest.data(), highest.size(), order, keys.last(highest.size()).data());
}

template <class Key, class Counters>
bool sort_with(Counters counters, std::span<Key> keys, KeyOrder order, Pool pool) {
  const std::size_t shortest =
      std::max(kFewestKeysPerCounter * counters.slots(), 4 * Pool::kShortestRange);
  if (keys.size() < shortest) return false;
  const Stripes stripes = Stripes::of(keys.size(), shortest, thread_count());
  const auto counts_of = [&](std::size_t stripe) {
    return reinterpret_cast<u32*>(pool.at(stripes.begin(stripe)));
  };
  std::vector<std::vector<Key>> strays_of(stripes.count);
  std::atomic<bool> given_up = false;
  runtime::parallel_for_each(stripes.count, [&](std::size_t stripe) {
    const auto part = keys.subspan(stripes.begin(stripe), stripes.size(stripe));
    if (!count_stripe<Key>(part, order, counters, given_up, counts_of(stripe), strays_of[stripe])) {
      given_up = true;
    }
  });
  if (given_up) return false;

  const std::span ends(counts_of(0) + counters.slots(), counters.listed());
  std::ranges::fill(ends, 0);
  std::vector<Key> strays;
  for (std::size_t stripe = 0; stripe < stripes.count; ++stripe) {
    const u32* const counts = counts_of(stripe);
    for (std::size_t i = 0; i < ends.size(); ++i) {
      ends[i] += counts[counters.slot_of(counters.listed_rank(i))];
    }
    strays.insert(strays.end(), strays_of[stripe].begin(), strays_of[stripe].end());
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  word_ops<Key>().sort(strays.data(), strays.size(), strays.data(), keys.data());
  write_keys<Key>(keys, order, counters, ends, strays);
  return true;
}

}  // namespace

template <class Key>
bool sort_by_counting(std::span<Key> keys, KeyOrder order, std::span<const Key> sorted_sample,
                      Pool pool) {
  if (const auto window = Window<Key>::around(sorted_sample)) {
    if (sort_with(*window, keys, order, pool)) return true;
  }
  std::vector<Key> table;
  const auto few = FewRanks<Key>::of(sorted_sample, table);
  return few && sort_with(*few, keys, order, pool);
}

template bool sort_by_counting(std::span<u32>, KeyOrder, std::span<const u32>, Pool);
template bool sort_by_counting(std::span<u64>, KeyOrder, std::span<const u64>, Pool);

}  // namespace lockstep::sorting
