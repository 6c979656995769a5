// The inside of a `Device`: which back end gets each piece of work, and the fall-back to the CPU.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/error.h"
#include "runtime/context.h"
#include "runtime/cpu/thread_pool.h"

namespace lockstep::runtime {

// What a call on host memory would cost, for `auto` to weigh.
struct Workload {
  double one_core_seconds = 0;
  double bytes_over_bus = 0;
};

// The drivers of this build, in the order that `auto` tries them.
std::vector<Driver> system_drivers();

std::vector<DeviceInfo> list_devices(const std::vector<Driver>& drivers);

class DeviceChooser {
 public:
  DeviceChooser(std::string_view name, const DeviceOptions& options, std::vector<Driver> drivers);

  std::string name() const;
  Stats stats() const;
  Counters& counters() const { return *counters_; }
  ThreadPool& threads() const { return *threads_; }
  const std::shared_ptr<Context>& cpu() const { return cpu_; }
  bool is_auto() const { return mode_ == Mode::Auto; }

  // The GPU that should run a call on host memory, or null for the CPU.
  std::shared_ptr<Context> gpu_for(Workload work);

  // Where buffers and batches live. It is settled on first use and never changes.
  std::shared_ptr<Context> resident();

  // Call while handling an error from a GPU. Under `auto`, a device fault gives the GPU up, with
  // one warning, so that the caller can go on with the CPU. Otherwise the error is rethrown.
  void fall_back_or_rethrow(const Error& error);

 private:
  enum class Mode { Auto, Cpu, NamedGpu };

  std::shared_ptr<Context> open_named(std::string_view name);
  std::shared_ptr<Context> automatic_gpu();
  void warn_once(const std::string& message);

  Mode mode_;
  std::vector<Driver> drivers_;
  WarningHandler on_warning_;
  std::shared_ptr<Counters> counters_ = std::make_shared<Counters>();
  std::shared_ptr<ThreadPool> threads_;
  std::shared_ptr<Context> cpu_;

  mutable std::mutex mutex_;
  std::shared_ptr<Context> gpu_;
  std::shared_ptr<Context> resident_;
  std::atomic<bool> searched_ = false;
  std::atomic<bool> given_up_ = false;
  std::atomic<bool> warned_ = false;
};

}  // namespace lockstep::runtime
