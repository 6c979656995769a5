#include "runtime/context.h"

#include <algorithm>

#include "runtime/cpu/thread_pool.h"
#include "runtime/errors.h"

namespace lockstep::runtime {
namespace {

std::size_t padded(std::size_t bytes) {
  return round_up(std::max<std::size_t>(bytes, 1), kMemoryGranule);
}

}  // namespace

Context::Context(DeviceInfo info, std::unique_ptr<Backend> backend,
                 std::shared_ptr<Counters> counters, std::shared_ptr<ThreadPool> copiers)
    : info_(std::move(info)),
      is_cpu_(info_.name == "cpu"),
      counters_(std::move(counters)),
      copiers_(std::move(copiers)),
      backend_(std::move(backend)),
      placeholder_(is_cpu_ ? nullptr : backend_->allocate(kMemoryGranule, Placement::Device)) {}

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

std::unique_ptr<Memory> Context::wrap_vulkan(VulkanBuffer buffer, std::size_t bytes) {
  return backend_->wrap_vulkan(buffer, bytes);
}

Scratch Context::scratch(std::size_t bytes, Placement placement) {
  std::unique_ptr<Memory> memory = pool_.take(bytes, placement);
  if (!memory) memory = allocate(ScratchPool::block_size(bytes), placement);
  memory->recycle(padded(bytes));
  return {pool_, std::move(memory), placement, bytes};
}

bool Context::execute(std::span<const Command> commands, std::span<double> seconds) {
  counters_->latest_on_gpu = !is_cpu_;
  if (is_cpu_) {
    ++counters_->submits;
    return backend_->execute(commands, seconds);
  }

  const std::lock_guard lock(queue_mutex_);
  counters_->dispatches += compile_launches(commands);
  counters_->submits += backend_->submits_for(commands);
  return backend_->execute(commands, seconds);
}

// The threads are joined before the queue is locked, and take no other task meanwhile, since such a
// task may wait for that lock.
void Context::transfer(const char* stage, const std::function<void(HostCopy)>& move_chunks) {
  const auto under_lock = [&](HostCopy copy) {
    const std::lock_guard lock(queue_mutex_);
    const StageTimer timer(*counters_, stage);
    move_chunks(copy);
  };
  if (!copiers_) return under_lock(HostCopy::Serial);
  copiers_->run([&] { tbb::this_task_arena::isolate([&] { under_lock(HostCopy::Parallel); }); });
}

void Context::upload(std::span<const std::byte> from, Region to, Region staging) {
  transfer("upload", [&](HostCopy copy) { upload_in_chunks(*backend_, from, to, staging, copy); });
}

void Context::download(Region from, std::span<std::byte> to, Region staging) {
  transfer("download",
           [&](HostCopy copy) { download_in_chunks(*backend_, from, to, staging, copy); });
}

void Context::compile(std::span<const Command> commands) {
  const std::lock_guard lock(queue_mutex_);
  compile_launches(commands);
}

void Context::record(CallersQueue queue, std::span<const Command> commands) {
  const std::lock_guard lock(queue_mutex_);
  const std::uint64_t launches = compile_launches(commands);
  backend_->record(queue, commands);
  counters_->dispatches += launches;
  counters_->latest_on_gpu = true;
}

std::uint64_t Context::compile_launches(std::span<const Command> commands) {
  const StageTimer timer(*counters_, "compile");
  std::uint64_t launches = 0;
  for (const Command& command : commands) {
    if (const auto* launch = std::get_if<LaunchCommand>(&command)) {
      backend_->compile(*launch->kernel);
      ++launches;
    }
  }
  return launches;
}

}  // namespace lockstep::runtime
