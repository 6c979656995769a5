#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/backend.h"

namespace lockstep::runtime {

// Idle allocations, kept so that a repeated batch allocates nothing.
class ScratchPool {
 public:
  // The size to allocate for a request: at most 1/16 more, so that near sizes share a block.
  static std::size_t block_size(std::size_t bytes);

  // The smallest idle block that fits without wasting half of itself, or null.
  std::unique_ptr<Memory> take(std::size_t bytes, Placement placement);
  void give_back(std::unique_ptr<Memory> memory, Placement placement);
  // Returns whether there was anything to free.
  bool free_all();

 private:
  struct IdleBlock {
    std::unique_ptr<Memory> memory;
    Placement placement;
    std::uint64_t idle_since;
  };

  std::mutex mutex_;
  std::vector<IdleBlock> idle_;
  std::uint64_t requests_ = 0;
};

}  // namespace lockstep::runtime
