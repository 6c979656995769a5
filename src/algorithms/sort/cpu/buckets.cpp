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

// Extends the range by one each way. Ranks outside it are clamped to its ends, and so stay out of
// the buckets of the original bounds when those are frequent keys.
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

  // If an equal-width bucket gets five times its share of the sample, the keys are skewed.
  const std::size_t overfull = 5 * samples / buckets;
  for (std::size_t i = 0; i + overfull < samples; ++i) {
    if (scaled(sorted_sample[i]) == scaled(sorted_sample[i + overfull])) {
      fit_cdf(sorted_sample, range);
      return;
    }
  }
}

template <class Word>
void BucketMap<Word>::divide_evenly(Bounds<Word> range) {
  rule_ = {.range = range, .shift_down = std::max(0, width_of(range) - std::countr_zero(buckets_))};
}

// Fits a piecewise-linear cumulative distribution function (CDF) to the sample.
template <class Word>
void BucketMap<Word>::fit_cdf(std::span<const Word> sorted_sample, Bounds<Word> range) {
  using Rule = BucketRule<Word>;
  const int surplus_bits = width_of(range) - Rule::kCellBits - Rule::kWithinCellBits;
  rule_ = {.range = range,
           .shift_down = std::max(0, surplus_bits),
           .shift_up = std::max(0, -surplus_bits),
           .quantile_shift = Rule::kQuantileBits - std::countr_zero(buckets_)};
  // A rank that is alone in its cell is evaluated at the midpoint, so that a frequent one does not
  // share a bucket with its neighbours.
  rule_.offset = (u32{1} << std::min(rule_.shift_up, Rule::kWithinCellBits)) / 2;

  cdf_.assign(std::size_t{1} << Rule::kCellBits, 0);
  for (const Word rank : sorted_sample) ++cdf_[scaled(rank) >> Rule::kWithinCellBits];
  constexpr std::size_t kTop = (std::size_t{1} << Rule::kQuantileBits) - 1;
  std::size_t below = 0;
  u32 quantile = 0;
  for (u32& cell : cdf_) {
    below += cell;
    const auto next_quantile = static_cast<u32>(kTop * below / sorted_sample.size());
    cell = quantile << Rule::kQuantileBits | (next_quantile - quantile);
    quantile = next_quantile;
  }
  rule_.cdf = cdf_.data();
}

// Clamps a rank to the range, and scales it to a bucket or, with a CDF, to a fixed-point cell
// index.
template <class Word>
std::size_t BucketMap<Word>::scaled(Word rank) const {
  const Word inside = std::clamp(rank, rule_.range.least, rule_.range.greatest) - rule_.range.least;
  return static_cast<std::size_t>(inside >> rule_.shift_down) << rule_.shift_up;
}

// The scalar form of `to_buckets` in words.cpp. The two must agree.
template <class Word>
std::size_t BucketMap<Word>::bucket_of(Word rank) const {
  using Rule = BucketRule<Word>;
  const std::size_t position = scaled(rank) | rule_.offset;
  if (cdf_.empty()) return position;
  const u32 segment = cdf_[position >> Rule::kWithinCellBits];
  const std::size_t interpolated =
      position % (1 << Rule::kWithinCellBits) * (segment % (1 << Rule::kQuantileBits)) >>
      Rule::kWithinCellBits;
  return ((segment >> Rule::kQuantileBits) + interpolated) >> rule_.quantile_shift;
}

template <class Word>
Bounds<Word> BucketMap<Word>::ranks_in(std::size_t bucket, Word highest) const {
  // The map is monotonic, so a binary search inverts it.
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
