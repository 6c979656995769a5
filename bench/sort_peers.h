// What a user would otherwise run, each with its best settings.
#pragma once

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>
#include <oneapi/tbb/parallel_invoke.h>

#include <algorithm>
#include <span>
#include <vector>

#include "side_by_side.h"
#include "sort_inputs.h"

namespace lockstep::bench {

template <class Key>
void vqsort(std::span<Key> keys) {
  thread_local const hwy::Sorter sorter;
  sorter(keys.data(), keys.size(), hwy::SortAscending());
}

// The widest vectors are not always its fastest: on Zen 4, Highway 1.0.3 sorts 32-bit keys several
// times faster with AVX2 than with AVX-512.
template <class Key>
void use_fastest_vqsort() {
  hwy::SetSupportedTargetsForTest(0);
  const std::int64_t all = hwy::SupportedTargets();
  const std::int64_t narrower = all & ~(HWY_AVX3 | HWY_AVX3_DL);
  std::vector<Key> keys;
  const auto with = [&](std::int64_t targets) {
    return Contender{[&] { vqsort(std::span(keys)); },
                     [&keys, targets] {
                       hwy::SetSupportedTargetsForTest(targets);
                       keys = make_keys<Key>(Input::Uniform, 100'000);
                     }};
  };
  const std::vector<double> seconds = median_seconds({with(all), with(narrower)}, 7);
  hwy::SetSupportedTargetsForTest(seconds[0] < seconds[1] ? all : narrower);
}

// Moves the keys below the pivot to the front, without branches, and returns their number.
template <class Key>
std::size_t partition(std::span<Key> keys, Key pivot) {
  std::size_t lesser = 0;
  for (Key& key : keys) {
    const Key moved = key;
    key = keys[lesser];
    keys[lesser] = moved;
    lesser += moved < pivot ? 1 : 0;
  }
  return lesser;
}

// Splits at a sampled median, on two threads, and returns the size of the lower part.
template <class Key>
std::size_t split_at_median(std::span<Key> keys) {
  std::vector<Key> sample(4095);
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = keys[i * keys.size() / sample.size()];
  vqsort(std::span(sample));
  const Key median = sample[sample.size() / 2];

  const std::size_t half = keys.size() / 2;
  std::size_t front = 0;
  std::size_t back = 0;
  tbb::parallel_invoke([&] { front = partition(keys.first(half), median); },
                       [&] { back = partition(keys.subspan(half), median); });
  const std::size_t misplaced = std::min(half - front, back);
  Key* const high = keys.data() + front;
  Key* const low = keys.data() + half + back - misplaced;
  const std::size_t middle = misplaced / 2;
  tbb::parallel_invoke([&] { std::swap_ranges(high, high + middle, low); },
                       [&] { std::swap_ranges(high + middle, high + misplaced, low + middle); });
  return front + back;
}

template <class Key>
void vqsort_on_two_threads(std::span<Key> keys) {
  const std::size_t lower = split_at_median(keys);
  tbb::parallel_invoke([&] { vqsort(keys.first(lower)); }, [&] { vqsort(keys.subspan(lower)); });
}

// Packs each key above its index, sorts the words, and gathers the values.
class PackedPairSort {
 public:
  explicit PackedPairSort(std::size_t count) : packed_(count), gathered_(count) {}

  void operator()(std::vector<std::uint32_t>& keys, std::vector<std::uint32_t>& values) {
    in_halves([&](std::size_t i) { packed_[i] = std::uint64_t{keys[i]} << 32 | i; });
    vqsort_on_two_threads(std::span(packed_));
    in_halves([&](std::size_t i) {
      keys[i] = static_cast<std::uint32_t>(packed_[i] >> 32);
      gathered_[i] = values[static_cast<std::uint32_t>(packed_[i])];
    });
    values.swap(gathered_);
  }

 private:
  template <class Body>
  void in_halves(Body body) const {
    const auto run = [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) body(i);
    };
    const std::size_t half = packed_.size() / 2;
    tbb::parallel_invoke([&] { run(0, half); }, [&] { run(half, packed_.size()); });
  }

  std::vector<std::uint64_t> packed_;
  std::vector<std::uint32_t> gathered_;
};

}  // namespace lockstep::bench
