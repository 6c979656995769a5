// Picks the k keys of lowest rank on one thread. They come out in the order of their indices, which
// is what gives ties to the lower index.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "algorithms/sort/cpu/buckets.h"
#include "algorithms/sort/cpu/workspace.h"
#include "runtime/cpu/prefetch.h"

namespace lockstep::ranking {

template <class Key>
struct Winners {
  Key* keys;
  u32* indices;

  Winners from(std::size_t first) const { return {keys + first, indices + first}; }
};

template <class Key>
class Selector {
 public:
  // For `pick` on up to `longest` keys, and for `pick_again` on up to `most_winners`.
  Selector(kernels::KeyOrder order, std::size_t k, std::size_t longest, std::size_t most_winners)
      : order_(order),
        k_(k),
        filters_(longest >= std::max(kKeysPerWinner * k, 2 * kBlockKeys)),
        capacity_(filters_ ? 2 * k + 2 * kBlockKeys : 0),
        rank_count_(
            std::max(filters_ ? std::max(capacity_, kMostSamples) : longest, most_winners)) {}

  std::size_t desk_bytes() const {
    return sorting::whole_lines(rank_count_ * sizeof(Key)) +
           sorting::whole_lines(capacity_ * sizeof(Key)) +
           sorting::whole_lines(capacity_ * sizeof(u32));
  }

  Selector at(std::byte* desk) const {
    Selector seated = *this;
    sorting::Carver carver(desk);
    seated.ranks_ = carver.take<Key>(rank_count_);
    seated.candidates_.keys = carver.take<Key>(capacity_);
    seated.candidates_.indices = carver.take<u32>(capacity_);
    return seated;
  }

  // Needs count >= k.
  void pick(const Key* keys, std::size_t count, std::size_t first_index, Winners<Key> to) const {
    if (!filters_) {
      select(
          keys, count, [=](std::size_t i) { return static_cast<u32>(first_index + i); }, to);
      return;
    }
    std::size_t held = filter(keys, count, first_index, guess_limit(keys, count));
    if (held < k_) held = filter(keys, count, first_index, std::numeric_limits<Key>::max());
    pick_again(candidates_, held, to);
  }

  // Returns the highest rank that it kept. `to` may be `from`.
  Key pick_again(Winners<Key> from, std::size_t count, Winners<Key> to) const {
    return select(
        from.keys, count, [=](std::size_t i) { return from.indices[i]; }, to);
  }

 private:
  static constexpr std::size_t kBlockKeys = 1024;
  static constexpr std::size_t kKeysPerWinner = 16;
  static constexpr std::size_t kKeysPerSample = 128;
  static constexpr std::size_t kMostSamples = 2048;

  template <class IndexOf>
  Key select(const Key* keys, std::size_t count, IndexOf index_of, Winners<Key> to) const {
    ops_->to_ranks(keys, count, order_, ranks_);
    auto [highest, ties] = ops_->select(ranks_, count, k_ - 1);
    u32 positions[kBlockKeys];
    for (std::size_t first = 0, taken = 0; taken < k_; first += kBlockKeys) {
      const std::size_t found =
          ops_->find_within(keys + first, std::min(kBlockKeys, count - first), order_,
                            ties != 0 ? highest : highest - 1, false, positions);
      for (std::size_t i = 0; i < found; ++i) {
        const std::size_t position = first + positions[i];
        if (sorting::rank_of(keys[position], order_) == highest) {
          if (ties == 0) continue;
          --ties;
        }
        to.keys[taken] = keys[position];
        to.indices[taken++] = index_of(position);
      }
    }
    return highest;
  }

  // A rank that at least k keys almost surely reach. Without it, keys that improve from first to
  // last would all become candidates.
  Key guess_limit(const Key* keys, std::size_t count) const {
    const std::size_t samples = std::clamp<std::size_t>(count / kKeysPerSample, 64, kMostSamples);
    for (std::size_t i = 0; i < samples; ++i) {
      ranks_[i] = keys[sorting::sample_position(i, samples, count)];
    }
    ops_->to_ranks(ranks_, samples, order_, ranks_);
    const double expected = static_cast<double>(samples * k_) / static_cast<double>(count);
    const auto place = static_cast<std::size_t>(expected + 4 * std::sqrt(expected) + 2);
    return ops_->select(ranks_, samples, std::min(place, samples - 1)).word;
  }

  // Collects the keys up to `limit`, which tightens whenever the candidates fill their room.
  std::size_t filter(const Key* keys, std::size_t count, std::size_t first_index, Key limit) const {
    u32 positions[kBlockKeys];
    const bool streaming = count * sizeof(Key) > runtime::kPrefetchWindow;
    std::size_t held = 0;
    for (std::size_t first = 0; first < count; first += kBlockKeys) {
      if (held + kBlockKeys > capacity_) {
        const Key highest = pick_again(candidates_, held, candidates_);
        held = k_;
        if (highest == 0) break;
        limit = highest - 1;
      }
      const std::size_t found = ops_->find_within(keys + first, std::min(kBlockKeys, count - first),
                                                  order_, limit, streaming, positions);
      for (std::size_t i = 0; i < found; ++i) {
        candidates_.keys[held] = keys[first + positions[i]];
        candidates_.indices[held++] = static_cast<u32>(first_index + first + positions[i]);
      }
    }
    return held;
  }

  const sorting::WordOps<Key>* ops_ = &sorting::word_ops<Key>();
  kernels::KeyOrder order_;
  std::size_t k_;
  bool filters_;
  std::size_t capacity_;
  std::size_t rank_count_;
  Key* ranks_ = nullptr;
  Winners<Key> candidates_{};
};

}  // namespace lockstep::ranking
