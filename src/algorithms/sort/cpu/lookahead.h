// Hides the next leaf's cache misses behind the arithmetic of this one.
#pragma once

#include <cstddef>
#include <vector>

#include "algorithms/sort/cpu/workspace.h"

namespace lockstep::sorting {

// Memory that will be needed soon, prefetched in step with the progress of other work.
class Lookahead {
 public:
  void add(const void* start, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes; done += kBlockBytes) {
      blocks_.push_back(static_cast<const std::byte*>(start) + done);
    }
  }

  // Two bytes for each one sorted: the next leaf's input, and its output.
  [[gnu::always_inline]] void advance(std::size_t sorted_bytes) {
    for (credit_ += 2 * sorted_bytes; credit_ >= kBlockBytes && next_ < blocks_.size();
         credit_ -= kBlockBytes) {
      prefetch<kBlockBytes, kToL2>(blocks_[next_++]);
    }
  }

 private:
  static constexpr std::size_t kBlockBytes = 512;

  std::vector<const std::byte*> blocks_;
  std::size_t next_ = 0;
  std::size_t credit_ = 0;
};

}  // namespace lockstep::sorting
