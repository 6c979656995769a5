#include "streams.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "lockstep/error.h"

namespace lockstep::python {
namespace {

constexpr std::size_t kSmallestBlock = 512;
constexpr std::size_t kIdleAllowance = std::size_t{64} << 20;

// Four sizes for each power of two, so that similar requests share blocks.
std::size_t block_size(std::size_t bytes) {
  const std::size_t step = std::max(std::bit_floor(bytes) / 4, kSmallestBlock);
  return std::max((bytes + step - 1) / step * step, kSmallestBlock);
}

}  // namespace

StreamUse::~StreamUse() {
  if (!pool) return;
  try {
    const Event after = is_exported ? detail::record_cuda_event(pool->device(), {}) : last();
    if (block) {
      pool->give_back(std::move(*block), after);
    } else {
      after->wait();
    }
  } catch (const std::exception&) {
    // The driver has failed or shut down. The block is freed, and not used again.
  }
}

// Prefers a block that nothing is using, so that one stream need not wait for another.
std::optional<StreamPool::Idle> StreamPool::take_idle(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto fits = [&](const Idle& idle) { return idle.block.size() == bytes; };
  auto found = std::ranges::find_if(idle_, [&](const Idle& idle) {
    return fits(idle) && (!idle.last_use || idle.last_use->has_passed());
  });
  if (found == idle_.end()) found = std::ranges::find_if(idle_, fits);
  if (found == idle_.end()) return std::nullopt;
  Idle taken = std::move(*found);
  idle_.erase(found);
  return taken;
}

void StreamPool::trim_to(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  std::size_t idle_bytes = 0;
  for (const Idle& idle : idle_) idle_bytes += idle.block.size();
  for (; idle_bytes > bytes; idle_.pop_front()) {
    if (idle_.front().last_use) idle_.front().last_use->wait();
    idle_bytes -= idle_.front().block.size();
  }
}

std::unique_ptr<StreamUse> StreamPool::lend(std::size_t bytes) {
  bytes = block_size(bytes);
  auto use = std::make_unique<StreamUse>();
  if (std::optional<Idle> idle = take_idle(bytes)) {
    use->block = std::move(idle->block);
    use->last_event = std::move(idle->last_use);
  } else {
    // Twice the peak, so that a loop whose calls take blocks of different sizes frees none.
    trim_to(2 * peak_lent_bytes_ + kIdleAllowance);
    try {
      use->block.emplace(device_, bytes);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::OutOfMemory) throw;
      trim_to(0);
      use->block.emplace(device_, bytes);
    }
  }
  use->pool = shared_from_this();
  const std::lock_guard lock(mutex_);
  peak_lent_bytes_ = std::max<std::size_t>(peak_lent_bytes_, lent_bytes_ += bytes);
  return use;
}

void StreamPool::give_back(Buffer<std::byte> block, Event last_use) {
  const std::lock_guard lock(mutex_);
  lent_bytes_ -= block.size();
  idle_.push_back({std::move(block), std::move(last_use)});
}

void StreamPool::enqueue(void* stream, std::span<StreamUse* const> arrays,
                         const Operations& operations) {
  const std::unique_ptr<StreamUse> scratch = lend(scratch_bytes(device_, operations));
  std::vector<StreamUse*> uses(arrays.begin(), arrays.end());
  uses.push_back(scratch.get());

  // An array's new event must come after its old one, also when threads share the array.
  const std::lock_guard lock(enqueue_mutex_);
  Event held;
  for (const StreamUse* use : uses) {
    if (Event last = use->last(); last && last != held) (held = std::move(last))->hold(stream);
  }
  const auto mark = [&] {
    const Event done = detail::record_cuda_event(device_, stream);
    for (StreamUse* use : uses) use->last_event = done;
  };
  try {
    enqueue_cuda(device_, stream, scratch->block.value(), operations);
  } catch (const Error&) {
    mark();  // Some of the work may have been queued.
    throw;
  }
  mark();
}

}  // namespace lockstep::python
