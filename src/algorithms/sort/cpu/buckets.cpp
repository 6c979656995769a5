#include "algorithms/sort/cpu/buckets.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace lockstep::sorting {
namespace {

template <class Word>
int width_of(Bounds<Word> range) {
  return static_cast<int>(std::bit_width(range.greatest - range.least));
}

// Makes room for the ranks on either side, so that the two ends share no bucket with them.
template <class Word>
Bounds<Word> widened(Bounds<Word> range) {
  if (range.least != 0) --range.least;
  if (range.greatest != std::numeric_limits<Word>::max()) ++range.greatest;
  return range;
}

}  // namespace

template <class Word>
BucketMap<Word>::BucketMap(Bounds<Word> range, std::size_t buckets) : buckets_(buckets) {
  divide_evenly(range);
}

template <class Word>
BucketMap<Word>::BucketMap(std::span<const Word> sorted_sample, std::size_t buckets)
    : buckets_(buckets) {
  const std::size_t samples = sorted_sample.size();
  const Word median = sorted_sample[samples / 2];
  if (static_cast<std::size_t>(std::ranges::count(sorted_sample, median)) > samples * 3 / 4) {
    divide_evenly(widened<Word>({median, median}));
    return;
  }

  // A few outliers must not stretch the range; they join the first and the last bucket.
  const std::size_t outliers = samples / buckets / 2;
  const auto range =
      widened<Word>({sorted_sample[outliers], sorted_sample[samples - 1 - outliers]});
  divide_evenly(range);
  if (rule_.shift_down == 0) return;

  // Chance alone almost never gives a bucket five times its share of the sample.
  const std::size_t crowd = 5 * samples / buckets;
  for (std::size_t i = 0; i + crowd < samples; ++i) {
    if (place_of(sorted_sample[i]) == place_of(sorted_sample[i + crowd])) {
      follow(sorted_sample, range);
      return;
    }
  }
}

template <class Word>
void BucketMap<Word>::divide_evenly(Bounds<Word> range) {
  rule_ = {.range = range, .shift_down = std::max(0, width_of(range) - std::countr_zero(buckets_))};
}

// The curve is the sample's cumulative distribution.
template <class Word>
void BucketMap<Word>::follow(std::span<const Word> sorted_sample, Bounds<Word> range) {
  using Rule = BucketRule<Word>;
  const int surplus_bits = width_of(range) - Rule::kCellBits - Rule::kWithinCellBits;
  rule_ = {.range = range,
           .shift_down = std::max(0, surplus_bits),
           .shift_up = std::max(0, -surplus_bits),
           .height_shift = Rule::kHeightBits - std::countr_zero(buckets_)};
  // A rank that has a cell to itself goes half-way up its line, clear of its neighbours.
  rule_.offset = (u32{1} << std::min(rule_.shift_up, Rule::kWithinCellBits)) / 2;

  curve_.assign(std::size_t{1} << Rule::kCellBits, 0);
  for (const Word rank : sorted_sample) ++curve_[place_of(rank) >> Rule::kWithinCellBits];
  constexpr std::size_t kTop = (std::size_t{1} << Rule::kHeightBits) - 1;
  std::size_t below = 0;
  u32 height = 0;
  for (u32& cell : curve_) {
    below += cell;
    const auto next_height = static_cast<u32>(kTop * below / sorted_sample.size());
    cell = height << Rule::kHeightBits | (next_height - height);
    height = next_height;
  }
  rule_.curve = curve_.data();
}

template <class Word>
std::size_t BucketMap<Word>::place_of(Word rank) const {
  const Word inside = std::clamp(rank, rule_.range.least, rule_.range.greatest) - rule_.range.least;
  return static_cast<std::size_t>(inside >> rule_.shift_down) << rule_.shift_up;
}

template <class Word>
std::size_t BucketMap<Word>::bucket_of(Word rank) const {
  using Rule = BucketRule<Word>;
  const std::size_t place = place_of(rank) | rule_.offset;
  if (curve_.empty()) return place;
  const u32 line = curve_[place >> Rule::kWithinCellBits];
  const std::size_t climbed =
      place % (1 << Rule::kWithinCellBits) * (line % (1 << Rule::kHeightBits)) >>
      Rule::kWithinCellBits;
  return ((line >> Rule::kHeightBits) + climbed) >> rule_.height_shift;
}

template <class Word>
Bounds<Word> BucketMap<Word>::ranks_in(std::size_t bucket, Word highest) const {
  const auto last_rank_through = [&](std::size_t last_bucket) {
    Word rank = 0;
    for (Word bit = std::bit_floor(highest); bit != 0; bit /= 2) {
      if (bucket_of(rank | bit) <= last_bucket) rank |= bit;
    }
    return rank;
  };
  return {bucket_of(0) == bucket ? 0 : last_rank_through(bucket - 1) + 1,
          last_rank_through(bucket)};
}

template class BucketMap<u32>;
template class BucketMap<u64>;

}  // namespace lockstep::sorting
