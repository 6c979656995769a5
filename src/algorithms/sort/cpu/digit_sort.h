// Sorts a bucket whose ranks lie close together with one or two counting passes, low digit first.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "algorithms/sort/cpu/records.h"

namespace lockstep::sorting {

template <class Range>
class DigitSort {
 public:
  using Key = typename Range::Key;
  using Item = typename Range::Item;

  // Gives nothing for a bucket that another sort would finish sooner.
  static std::optional<DigitSort> plan(Bounds<Key> ranks, std::size_t size, KeyOrder order) {
    const auto width = static_cast<u32>(std::bit_width(ranks.greatest - ranks.least));
    const u32 most_bits = std::min(kMostDigitBits, static_cast<u32>(std::bit_width(size)));
    if (width >= 2 * most_bits) return std::nullopt;
    const std::optional<Key> flip = flip_for(ranks, order);
    if (!flip) return std::nullopt;

    const auto digit = [&](u32 first_bit, Key least, Key greatest) {
      const u32 shift = order.begin_bit + first_bit;
      const auto values = static_cast<u32>(greatest - least + 1);
      return Digit{shift, std::bit_ceil(values) - 1, static_cast<u32>(*flip >> shift),
                   static_cast<u32>(least), values};
    };
    const u32 low_bits = width <= most_bits ? 0 : (width + 1) / 2;
    return DigitSort(digit(0, 0, (Key{1} << low_bits) - 1),
                     digit(low_bits, ranks.least >> low_bits, ranks.greatest >> low_bits));
  }

  // `bucket(take)` calls `take(items, count)` for each of its pieces. `spare` holds them twice.
  template <class Bucket>
  void run(Bucket bucket, const Range& place, Item* spare) const {
    u32 low_places[1 << kMostDigitBits];
    u32 high_places[1 << kMostDigitBits];
    std::fill_n(low_places, low_.mask + 1, 0);
    std::fill_n(high_places, high_.mask + 1, 0);
    const bool two_passes = low_.values > 1;
    bucket([&](const Item* items, std::size_t count) {
      (two_passes ? count_digits<true> : count_digits<false>)(items, count, low_, high_, low_places,
                                                              high_places);
    });
    low_.counts_to_places(low_places);
    high_.counts_to_places(high_places);

    Item* const sorted = two_passes ? spare + place.size : spare;
    bucket([&](const Item* items, std::size_t count) {
      deal(items, count, two_passes ? low_ : high_, two_passes ? low_places : high_places, spare);
    });
    if (two_passes) deal(spare, place.size, high_, high_places, sorted);
    place.store(0, sorted, place.size);
  }

 private:
  static constexpr u32 kMostDigitBits = 12;

  // The inner loops take a digit straight from the key's bits. Only the order in which the counters
  // are summed makes it a digit of the rank.
  struct Digit {
    u32 shift;
    u32 mask;
    u32 flip;
    u32 least;
    u32 values;

    u32 of(Key key) const { return static_cast<u32>(key >> shift) & mask; }

    void counts_to_places(u32* counts) const {
      const Digit digit = *this;
      for (u32 i = 0, place = 0; i < digit.values; ++i) {
        place += std::exchange(counts[((digit.least + i) ^ digit.flip) & digit.mask], place);
      }
    }
  };

  DigitSort(Digit low, Digit high) : low_(low), high_(high) {}

  // The bits that turn each key of the bucket into its rank. Floats have such bits only while they
  // keep to one side of zero and hold no NaN.
  static std::optional<Key> flip_for(Bounds<Key> ranks, KeyOrder order) {
    constexpr Key kAll = std::numeric_limits<Key>::max();
    constexpr Key kSign = kAll - kAll / 2;
    const Key direction = order.descending != 0 ? kAll : 0;
    if (order.kind == kernels::kUnsignedKeys) return direction;
    if (order.kind == kernels::kSignedKeys) return direction ^ kSign;
    if (order.bit_count != 8 * sizeof(Key)) return std::nullopt;
    const auto holds = [&](Key key) {
      return ranks.least <= rank_of(key, order) && rank_of(key, order) <= ranks.greatest;
    };
    if (holds(0) || holds(kAll)) return std::nullopt;
    return direction ^ ((ranks.least ^ direction) >= kSign ? kSign : kAll);
  }

  template <bool kBoth>
  static void count_digits(const Item* items, std::size_t count, Digit low, Digit high,
                           u32* low_counts, u32* high_counts) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      const Key key = items[i].key;
      if (kBoth) ++low_counts[low.of(key)];
      ++high_counts[high.of(key)];
    }
  }

  static void deal(const Item* items, std::size_t count, Digit digit, u32* places, Item* to) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      std::memcpy(&to[places[digit.of(items[i].key)]++], &items[i], sizeof(Item));
    }
  }

  Digit low_;
  Digit high_;
};

}  // namespace lockstep::sorting
