// The inside of a `Device`: which back end gets each piece of work, and the fall-back to the CPU.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/error.h"
#include "runtime/choice/workload.h"
#include "runtime/context.h"
#include "runtime/cpu/thread_pool.h"

namespace lockstep::runtime {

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
  std::shared_ptr<Context> gpu_for(const Workload& work);

  // Where buffers and batches live. It is settled on first use and never changes.
  std::shared_ptr<Context> resident();

  // Call while handling an error from a GPU. Under `auto`, a device fault gives the GPU up, with
  // one warning, so that the caller can go on with the CPU. Otherwise the error is rethrown.
  void fall_back_or_rethrow(const Error& error);

  // What it took to load the driver and open the GPU; zero if there is none.
  double open_seconds() const;
  // For the open GPU, in place of what was stored.
  void use_tuning(const Tuning& tuning);

  void warn(const std::string& message) const;

 private:
  enum class Mode { Auto, Cpu, NamedGpu };

  void open_named(std::string_view name);
  // These three need the lock.
  void take_gpu(const Candidate& candidate, double search_start);
  const std::vector<Tuning>& tunings();
  bool is_worth_opening_for(const Workload& work);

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
  double open_seconds_ = 0;
  std::optional<Tuning> tuning_;                // Of `gpu_`.
  std::optional<std::vector<Tuning>> tunings_;  // All that are stored, read on first need.
  double forgone_seconds_ = 0;                  // What an open GPU would have saved so far.
  std::atomic<bool> given_up_ = false;
  std::atomic<bool> warned_ = false;
};

}  // namespace lockstep::runtime
