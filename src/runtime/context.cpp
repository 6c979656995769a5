#include "runtime/context.h"

#include <algorithm>

#include "runtime/errors.h"

namespace lockstep::runtime {
namespace {

std::size_t padded(std::size_t bytes) {
  return round_up(std::max<std::size_t>(bytes, 1), kMemoryGranule);
}

}  // namespace

Context::Context(DeviceInfo info, std::unique_ptr<Backend> backend,
                 std::shared_ptr<Counters> counters)
    : info_(std::move(info)),
      is_cpu_(info_.name == "cpu"),
      counters_(std::move(counters)),
      backend_(std::move(backend)) {}

std::unique_ptr<Memory> Context::allocate(std::size_t bytes, Placement placement) {
  ++counters_->allocations;
  try {
    return backend_->allocate(padded(bytes), placement);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::OutOfMemory || !pool_.free_all()) throw;
  }
  return backend_->allocate(padded(bytes), placement);
}

std::unique_ptr<Memory> Context::wrap(void* memory, std::size_t bytes) {
  return backend_->wrap(memory, bytes);
}

Scratch Context::scratch(std::size_t bytes, Placement placement) {
  std::unique_ptr<Memory> memory = pool_.take(bytes, placement);
  if (!memory) memory = allocate(ScratchPool::block_size(bytes), placement);
  memory->recycle(padded(bytes));
  return {pool_, std::move(memory), placement, bytes};
}

std::vector<double> Context::execute(std::span<const Command> commands) {
  counters_->latest_on_gpu = !is_cpu_;
  if (is_cpu_) {
    ++counters_->submits;
    return backend_->execute(commands);
  }

  const std::lock_guard lock(queue_mutex_);
  std::uint64_t dispatches = 0;
  {
    const StageTimer timer(*counters_, "compile");
    for (const Command& command : commands) {
      if (const auto* launch = std::get_if<LaunchCommand>(&command)) {
        backend_->compile(*launch->kernel);
        ++dispatches;
      }
    }
  }
  counters_->dispatches += dispatches;
  ++counters_->submits;
  return backend_->execute(commands);
}

}  // namespace lockstep::runtime
