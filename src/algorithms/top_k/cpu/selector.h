// Selects the k keys of lowest rank on one thread. They come out in index order, so the stable sort
// that follows gives ties to the lower index.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "algorithms/sort/cpu/buckets.h"
#include "algorithms/sort/cpu/workspace.h"
#include "runtime/cpu/prefetch.h"

namespace lockstep::ranking {

// Selected keys and their indices, as parallel arrays.
template <class Key>
struct Selection {
  Key* keys;
  u32* indices;

  Selection from(std::size_t first) const { return {keys + first, indices + first}; }

  void copy_to(Selection to, std::size_t count) const {
    std::memmove(to.keys, keys, count * sizeof(Key));
    std::memmove(to.indices, indices, count * sizeof(u32));
  }
};

template <class Key>
class Selector {
 public:
  // Sizes the scratch for `pick` on up to `longest` keys, and for `merge` on up to `max_merged`.
  Selector(kernels::KeyOrder order, std::size_t k, std::size_t longest, std::size_t max_merged)
      : order_(order),
        k_(k),
        filters_(longest >= std::max(kKeysPerResult * k, 2 * kBlockKeys)),
        capacity_(filters_ ? 2 * k + 2 * kBlockKeys : 0),
        rank_count_(std::max(filters_ ? std::max(capacity_, kMaxSamples) : longest, max_merged)) {}

  std::size_t scratch_bytes() const {
    return sorting::round_to_cache_lines(rank_count_ * sizeof(Key)) +
           sorting::round_to_cache_lines(capacity_ * sizeof(Key)) +
           sorting::round_to_cache_lines(capacity_ * sizeof(u32));
  }

  // A copy that works in the given `scratch_bytes()` of memory.
  Selector at(std::byte* scratch) const {
    Selector bound = *this;
    sorting::BumpAllocator allocator(scratch);
    bound.ranks_ = allocator.take<Key>(rank_count_);
    bound.candidates_.keys = allocator.take<Key>(capacity_);
    bound.candidates_.indices = allocator.take<u32>(capacity_);
    return bound;
  }

  // Writes the best k of `count` keys, whose indices start at `first_index`. Needs count >= k.
  void pick(const Key* keys, std::size_t count, std::size_t first_index, Selection<Key> to) const {
    if (!filters_) {
      select(
          keys, count, [=](std::size_t i) { return static_cast<u32>(first_index + i); }, to);
      return;
    }
    if (pick_within(keys, count, first_index, estimate_threshold(keys, count), to) == k_) return;
    // The estimate was too tight, so scan again without one.
    pick_within(keys, count, first_index, std::numeric_limits<Key>::max(), to);
  }

  // Estimates from a sample an upper bound on the k-th rank, with a margin of four standard
  // deviations. Without it, every key of an input sorted worst first would become a candidate.
  Key estimate_threshold(const Key* keys, std::size_t count) const {
    const std::size_t samples = std::clamp<std::size_t>(count / kKeysPerSample, 64, kMaxSamples);
    for (std::size_t i = 0; i < samples; ++i) {
      ranks_[i] = keys[sorting::sample_position(i, samples, count)];
    }
    ops_->to_ranks(ranks_, samples, order_, ranks_);
    const double expected = static_cast<double>(samples * k_) / static_cast<double>(count);
    const auto nth = static_cast<std::size_t>(expected + 4 * std::sqrt(expected) + 2);
    return ops_->select(ranks_, samples, std::min(nth, samples - 1)).word;
  }

  // As `pick`, among the keys whose rank is at most `limit`, so there may be fewer than k. Returns
  // their number. Needs `longest` to have been at least 16 times k, and two blocks.
  std::size_t pick_within(const Key* keys, std::size_t count, std::size_t first_index, Key limit,
                          Selection<Key> to) const {
    const std::size_t held = filter(keys, count, first_index, limit);
    if (held > k_) {
      merge(candidates_, held, to);
    } else {
      candidates_.copy_to(to, held);
    }
    return std::min(held, k_);
  }

  // Reduces earlier selections to their best k, and returns the highest rank kept. `to` may be
  // `from`.
  Key merge(Selection<Key> from, std::size_t count, Selection<Key> to) const {
    return select(
        from.keys, count, [=](std::size_t i) { return from.indices[i]; }, to);
  }

 private:
  static constexpr std::size_t kBlockKeys = 1024;
  static constexpr std::size_t kKeysPerResult = 16;
  static constexpr std::size_t kKeysPerSample = 128;
  static constexpr std::size_t kMaxSamples = 2048;

  // Finds the k-th rank by quickselect, and then copies the keys within it in their input order.
  // If another thread writes the keys, the second pass may find more or fewer than k.
  template <class IndexOf>
  Key select(const Key* keys, std::size_t count, IndexOf index_of, Selection<Key> to) const {
    ops_->to_ranks(keys, count, order_, ranks_);
    auto [highest, ties] = ops_->select(ranks_, count, k_ - 1);
    u32 positions[kBlockKeys];
    std::size_t taken = 0;
    for (std::size_t first = 0; first < count && taken < k_; first += kBlockKeys) {
      const std::size_t found =
          ops_->find_within(keys + first, std::min(kBlockKeys, count - first), order_,
                            ties != 0 ? highest : highest - 1, false, positions);
      for (std::size_t i = 0; i < found && taken < k_; ++i) {
        const std::size_t position = first + positions[i];
        if (sorting::rank_of(keys[position], order_) == highest) {
          if (ties == 0) continue;
          --ties;
        }
        to.keys[taken] = keys[position];
        to.indices[taken++] = index_of(position);
      }
    }
    for (; taken < k_; ++taken) {
      to.keys[taken] = keys[taken];
      to.indices[taken] = index_of(taken);
    }
    return highest;
  }

  // Collects the keys whose rank is at most `limit`, and returns their number. Whenever the buffer
  // fills, it is reduced to the best k and the limit is lowered to match.
  std::size_t filter(const Key* keys, std::size_t count, std::size_t first_index, Key limit) const {
    u32 positions[kBlockKeys];
    const bool streaming = count * sizeof(Key) > runtime::kPrefetchWindow;
    std::size_t held = 0;
    for (std::size_t first = 0; first < count; first += kBlockKeys) {
      if (held + kBlockKeys > capacity_) {
        const Key highest = merge(candidates_, held, candidates_);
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
  Selection<Key> candidates_{};
};

}  // namespace lockstep::ranking
