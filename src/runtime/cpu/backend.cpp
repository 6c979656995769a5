#include "runtime/cpu/backend.h"

#include <hwy/targets.h>
#include <unistd.h>

#include <cstring>

#include "runtime/counters.h"
#include "runtime/cpu/host_pages.h"
#include "runtime/cpu/simd_dispatch.h"
#include "runtime/errors.h"

namespace lockstep::runtime {
namespace {

class HostMemory final : public Memory {
 public:
  explicit HostMemory(HostPages pages) : Memory(pages.size()), pages_(std::move(pages)) {
    locate(reinterpret_cast<u64>(pages_.data()), pages_.data());
  }
  HostMemory(void* borrowed, std::size_t bytes) : Memory(bytes) {
    locate(reinterpret_cast<u64>(borrowed), borrowed);
  }

 private:
  HostPages pages_;
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(std::shared_ptr<ThreadPool> threads) : threads_(std::move(threads)) {}

  std::unique_ptr<Memory> allocate(std::size_t bytes, Placement placement) override {
    return std::make_unique<HostMemory>(
        placement == Placement::Recycled ? HostPages::recycled(bytes) : HostPages(bytes));
  }

  std::unique_ptr<Memory> wrap(void* memory, std::size_t bytes) override {
    return std::make_unique<HostMemory>(memory, bytes);
  }

  void compile(const KernelCode& kernel) override {
    throw_error(ErrorKind::Device, "the CPU cannot run the kernel {}", kernel.name);
  }

  bool execute(std::span<const Command> commands, std::span<double> seconds) override {
    std::size_t timestamps = 0;
    const Overloaded run{[](const CopyCommand& copy) {
                           std::memcpy(copy.to.host<std::byte>(), copy.from.host<std::byte>(),
                                       copy.from.size);
                         },
                         [](const ClearCommand& clear) {
                           std::memset(clear.region.host<std::byte>(), 0, clear.region.size);
                         },
                         [&](const LaunchCommand& launch) { compile(*launch.kernel); },
                         [&](const HostCommand& step) { threads_->run(step.run); },
                         [&](const TimestampCommand&) { seconds[timestamps++] = seconds_now(); }};
    for (const Command& command : commands) std::visit(run, command);
    return true;
  }

  unsigned host_threads() const override { return threads_->size(); }

 private:
  std::shared_ptr<ThreadPool> threads_;
};

const char* vector_name() {
#ifdef __x86_64__
  return simd_level_name(simd_level());
#else
  // Highway chooses, and its better targets have lower bits.
  const std::int64_t usable = (hwy::SupportedTargets() & HWY_TARGETS) | HWY_STATIC_TARGET;
  return hwy::TargetName(usable & -usable);
#endif
}

}  // namespace

DeviceInfo cpu_info() {
  return {.name = "cpu",
          .description = fmt::format("{} threads, {} vectors", core_count(), vector_name()),
          .problem = {},
          .memory_bytes =
              static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(sysconf(_SC_PAGESIZE))};
}

std::unique_ptr<Backend> open_cpu_backend(std::shared_ptr<ThreadPool> threads) {
  return std::make_unique<CpuBackend>(std::move(threads));
}

}  // namespace lockstep::runtime
