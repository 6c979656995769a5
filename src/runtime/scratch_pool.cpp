#include "runtime/scratch_pool.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace lockstep::runtime {
namespace {

constexpr std::size_t kSmallestBlock = 4096;
constexpr std::uint64_t kRequestsBeforeStale = 4096;

// The oldest of equal blocks comes first, so a repeated batch gets the same addresses, and its
// recorded commands can be used again.
std::pair<std::size_t, u64> preference(const Memory& memory) {
  return {memory.size(), memory.serial_number()};
}

}  // namespace

std::size_t ScratchPool::block_size(std::size_t bytes) {
  if (bytes <= kSmallestBlock) return kSmallestBlock;
  return round_up(bytes, std::bit_floor(bytes) / 16);
}

std::unique_ptr<Memory> ScratchPool::take(std::size_t bytes, Placement placement) {
  const std::lock_guard lock(mutex_);
  ++requests_;
  const std::size_t wanted = block_size(bytes);
  auto best = idle_.end();
  for (auto block = idle_.begin(); block != idle_.end(); ++block) {
    const std::size_t size = block->memory->size();
    if (block->placement != placement || size < wanted || size > 2 * wanted) continue;
    if (best == idle_.end() || preference(*block->memory) < preference(*best->memory)) best = block;
  }
  if (best != idle_.end()) {
    std::unique_ptr<Memory> memory = std::move(best->memory);
    idle_.erase(best);
    return memory;
  }

  // The caller will allocate. Without this, slowly growing requests would keep every size.
  std::erase_if(idle_, [&](const IdleBlock& block) {
    const std::size_t size = block.memory->size();
    const bool superseded = block.placement == placement && size < wanted && 2 * size >= wanted;
    return superseded || requests_ - block.idle_since > kRequestsBeforeStale;
  });
  return nullptr;
}

void ScratchPool::give_back(std::unique_ptr<Memory> memory, Placement placement) {
  const std::lock_guard lock(mutex_);
  idle_.push_back({std::move(memory), placement, requests_});
}

bool ScratchPool::free_all() {
  const std::lock_guard lock(mutex_);
  const bool held_any = !idle_.empty();
  idle_.clear();
  return held_any;
}

}  // namespace lockstep::runtime
