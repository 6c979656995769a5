#pragma once

#include <cstddef>
#include <map>
#include <mutex>

namespace lockstep::runtime {

// Freed mappings, kept for the next results. The system must clear a fresh page, and a virtual
// machine may have to ask its host for it, which takes ten times as long as filling it.
//
// No call waits for the lock, which a fork may have copied while it was held.
class SparePages {
 public:
  explicit SparePages(std::size_t most_bytes) : most_bytes_(most_bytes) {}
  SparePages(const SparePages&) = delete;
  SparePages& operator=(const SparePages&) = delete;
  ~SparePages() { release(bytes_); }

  // It keeps a 16th of the machine's memory, and 1 GiB at most.
  static SparePages& of_process();

  // The start of the smallest range that has room, or null.
  void* take(std::size_t bytes);
  // Keeps the pages or unmaps them. The system may empty kept ones if it runs short.
  void give_back(void* pages, std::size_t bytes);
  // Unmaps so many bytes, or all that there are.
  void release(std::size_t bytes);

  std::size_t bytes() const { return bytes_; }

 private:
  using Ranges = std::map<std::byte*, std::size_t>;

  void remove_start(Ranges::iterator range, std::size_t bytes);
  void merge_with_next(Ranges::iterator range);

  std::size_t most_bytes_;
  std::mutex mutex_;
  Ranges ranges_;
  std::size_t bytes_ = 0;
};

}  // namespace lockstep::runtime
