// An LSD radix sort of one or two passes, for a bucket whose ranks span a narrow range.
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

  // Chooses the digits. Returns nothing if the range is too wide, or if no XOR maps keys to ranks.
  static std::optional<DigitSort> plan(Bounds<Key> ranks, std::size_t size, KeyOrder order) {
    const auto width = static_cast<u32>(std::bit_width(ranks.greatest - ranks.least));
    const u32 most_bits = std::min(kMaxDigitBits, static_cast<u32>(std::bit_width(size)));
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

  // `bucket(take)` calls `take(items, count)` for each piece of the input. `temp` has room for
  // twice its items.
  template <class Bucket>
  void run(Bucket bucket, const Range& destination, Item* temp) const {
    u32 low_offsets[1 << kMaxDigitBits];
    u32 high_offsets[1 << kMaxDigitBits];
    std::fill_n(low_offsets, low_.mask + 1, 0);
    std::fill_n(high_offsets, high_.mask + 1, 0);
    const bool two_passes = low_.values > 1;
    bucket([&](const Item* items, std::size_t count) {
      (two_passes ? count_digits<true> : count_digits<false>)(items, count, low_, high_,
                                                              low_offsets, high_offsets);
    });
    if (two_passes) low_.counts_to_offsets(low_offsets, destination.size);
    high_.counts_to_offsets(high_offsets, destination.size);

    Item* const sorted = two_passes ? temp + destination.size : temp;
    bucket([&](const Item* items, std::size_t count) {
      scatter(items, count, two_passes ? low_ : high_, two_passes ? low_offsets : high_offsets,
              temp);
    });
    if (two_passes) scatter(temp, destination.size, high_, high_offsets, sorted);
    destination.store(0, sorted, destination.size);
  }

 private:
  static constexpr u32 kMaxDigitBits = 12;

  // The loops extract digits from raw keys, which saves converting them to ranks. The prefix sum
  // then visits the counters in rank order, by applying `flip`.
  struct Digit {
    u32 shift;
    u32 mask;
    u32 flip;
    u32 least;
    u32 values;

    u32 of(Key key) const { return static_cast<u32>(key >> shift) & mask; }

    // It goes on until every item has a place, since a key that another thread wrote during the
    // partition may lie outside the bucket's range.
    void counts_to_offsets(u32* counts, std::size_t items) const {
      const Digit digit = *this;
      for (u32 i = 0, offset = 0; offset < items; ++i) {
        offset += std::exchange(counts[((digit.least + i) ^ digit.flip) & digit.mask], offset);
      }
    }
  };

  DigitSort(Digit low, Digit high) : low_(low), high_(high) {}

  // The mask that, by XOR, maps each key of the bucket to its rank. For floats there is one only if
  // all have the same sign, and none is zero or NaN.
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

  static void scatter(const Item* items, std::size_t count, Digit digit, u32* offsets, Item* to) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      std::memcpy(&to[offsets[digit.of(items[i].key)]++], &items[i], sizeof(Item));
    }
  }

  Digit low_;
  Digit high_;
};

}  // namespace lockstep::sorting
