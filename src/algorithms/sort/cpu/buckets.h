// Chooses the buckets of a partition from a sample, so that skewed keys fill them evenly too.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "algorithms/sort/cpu/words.h"

namespace lockstep::sorting {

// Stratified sampling: the index of the given sample, at a hashed offset within its stratum, so
// that periodic input cannot bias the sample.
inline std::size_t sample_position(std::size_t sample, std::size_t samples, std::size_t count) {
  const std::size_t share = count / samples;
  u64 noise = (sample + 1) * 0x9E3779B97F4A7C15u;
  noise = (noise ^ noise >> 29) * 0xBF58476D1CE4E5B9u;
  return sample * count / samples + ((noise >> 32) * share >> 32);
}

template <class Word>
class BucketMap {
 public:
  // Buckets of equal width. `buckets` is a power of two from 4 to 4,096.
  BucketMap(Bounds<Word> range, std::size_t buckets);
  // Buckets that get about equal numbers of the sampled ranks.
  BucketMap(std::span<const Word> sorted_sample, std::size_t buckets);
  BucketMap(const BucketMap&) = delete;
  BucketMap& operator=(const BucketMap&) = delete;

  const BucketRule<Word>& rule() const { return rule_; }
  std::size_t buckets() const { return buckets_; }
  // The range of ranks, up to `highest`, that map to `bucket`. At least one rank must map to it.
  Bounds<Word> ranks_in(std::size_t bucket, Word highest) const;

 private:
  void divide_evenly(Bounds<Word> range);
  void fit_cdf(std::span<const Word> sorted_sample, Bounds<Word> range);
  std::size_t scaled(Word rank) const;
  std::size_t bucket_of(Word rank) const;

  std::size_t buckets_;
  BucketRule<Word> rule_{};
  std::vector<u32> cdf_;
};

extern template class BucketMap<u32>;
extern template class BucketMap<u64>;

}  // namespace lockstep::sorting
