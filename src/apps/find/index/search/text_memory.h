#pragma once

#include <algorithm>
#include <memory_resource>
#include <mutex>
#include <vector>

#include "runtime/backend.h"
#include "runtime/cpu/host_pages.h"

namespace lockstep::indexing {

// Memory for one search's results. Large buffers come from huge pages and last until its end: on
// the heap, their page faults would take a third of a search that prints a megabyte.
class TextMemory final : public std::pmr::memory_resource {
  static constexpr std::size_t kLargeBytes = std::size_t{32} << 10;
  static constexpr std::size_t kPieceBytes = std::size_t{2} << 20;

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (bytes < kLargeBytes) return std::pmr::new_delete_resource()->allocate(bytes, alignment);
    bytes = runtime::round_up(bytes, 64);
    const std::lock_guard lock(mutex_);
    if (pieces_.empty() || used_ + bytes > pieces_.back().size()) {
      pieces_.emplace_back(std::max(bytes, kPieceBytes));
      used_ = 0;
    }
    return pieces_.back().data() + std::exchange(used_, used_ + bytes);
  }

  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override {
    if (bytes < kLargeBytes) std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::mutex mutex_;
  std::vector<runtime::HostPages> pieces_;
  std::size_t used_ = 0;
};

}  // namespace lockstep::indexing
