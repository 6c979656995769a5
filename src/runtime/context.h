#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/backend.h"
#include "runtime/choice/variants.h"
#include "runtime/counters.h"
#include "runtime/scratch_pool.h"
#include "runtime/transfer.h"

namespace lockstep::runtime {

class ThreadPool;

// Pooled memory on loan. It must not outlive its context.
class Scratch {
 public:
  Scratch(ScratchPool& pool, std::unique_ptr<Memory> memory, Placement placement, std::size_t bytes)
      : pool_(pool), memory_(std::move(memory)), placement_(placement), bytes_(bytes) {}
  Scratch(Scratch&&) noexcept = default;
  ~Scratch() {
    if (memory_) pool_.give_back(std::move(memory_), placement_);
  }

  Region region() const { return {memory_.get(), 0, bytes_}; }

 private:
  ScratchPool& pool_;
  std::unique_ptr<Memory> memory_;
  Placement placement_;
  std::size_t bytes_;
};

// One open back end with its scratch pool. Any thread may use it.
class Context : public std::enable_shared_from_this<Context> {
 public:
  // `copiers` share the host's part of large transfers.
  Context(DeviceInfo info, std::unique_ptr<Backend> backend, std::shared_ptr<Counters> counters,
          std::shared_ptr<ThreadPool> copiers = nullptr);

  const DeviceInfo& info() const { return info_; }
  bool is_cpu() const { return is_cpu_; }
  unsigned host_threads() const { return backend_->host_threads(); }
  bool has_device_barrier() const { return backend_->has_device_barrier(); }
  u32 cap_for_idle_grids() const { return backend_->cap_for_idle_grids(); }
  Counters& counters() const { return *counters_; }
  VariantChoice& variants() { return variants_; }
  // Lets a fresh context keep its known-answer check out of the user's figures.
  void count_into(std::shared_ptr<Counters> counters) { counters_ = std::move(counters); }

  std::unique_ptr<Memory> allocate(std::size_t bytes, Placement placement = Placement::Device);
  std::unique_ptr<Memory> wrap(void* memory, std::size_t bytes);
  std::unique_ptr<Memory> wrap_vulkan(VulkanBuffer buffer, std::size_t bytes);
  Scratch scratch(std::size_t bytes, Placement placement = Placement::Device);
  // A few readable bytes with undefined contents. Empty on the CPU.
  Region placeholder() const { return is_cpu_ ? Region{} : Region::whole(*placeholder_); }

  bool execute(std::span<const Command> commands, std::span<double> seconds);
  // These are for GPUs. `staging` is kStagingBytes of host scratch.
  void upload(std::span<const std::byte> from, Region to, Region staging);
  void download(Region from, std::span<std::byte> to, Region staging);
  void compile(std::span<const Command> commands);
  void record(CallersQueue queue, std::span<const Command> commands);
  std::unique_ptr<detail::CudaEvent> record_cuda_event(std::optional<void*> stream) {
    return backend_->record_cuda_event(stream);
  }

 private:
  void transfer(const char* stage, const std::function<void(HostCopy)>& move_chunks);
  // Needs the queue's lock. Returns the number of launches.
  std::uint64_t compile_launches(std::span<const Command> commands);

  DeviceInfo info_;
  bool is_cpu_;
  std::shared_ptr<Counters> counters_;
  std::shared_ptr<ThreadPool> copiers_;
  VariantChoice variants_;
  std::unique_ptr<Backend> backend_;
  // After the back end, so that their memory is released first.
  std::unique_ptr<Memory> placeholder_;
  ScratchPool pool_;
  std::mutex queue_mutex_;
};

}  // namespace lockstep::runtime
