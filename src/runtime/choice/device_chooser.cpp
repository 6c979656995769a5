#include "runtime/choice/device_chooser.h"

#include <algorithm>
#include <charconv>
#include <cstdio>

#include "runtime/choice/known_answer.h"
#include "runtime/choice/tuning_cache.h"
#include "runtime/cpu/backend.h"
#include "runtime/cuda/backend.h"
#include "runtime/errors.h"
#include "runtime/os/os.h"
#include "runtime/vulkan/backend.h"

namespace lockstep::runtime {
namespace {

// No GPU answers sooner, so smaller calls need no thought.
constexpr double kLeastGpuSeconds = 20e-6;

std::shared_ptr<Context> open_checked(const Candidate& candidate,
                                      const std::shared_ptr<Counters>& counters,
                                      std::shared_ptr<ThreadPool> threads = nullptr) {
  if (!candidate.open) throw Error(ErrorKind::Device, candidate.info.problem);
  const StageTimer timer(*counters, "open");
  auto gpu = std::make_shared<Context>(candidate.info, candidate.open(),
                                       std::make_shared<Counters>(), std::move(threads));
  check_known_answer(gpu);
  gpu->count_into(counters);
  return gpu;
}

[[noreturn]] void throw_unknown_name(std::string_view name) {
  throw_error(ErrorKind::InvalidArgument,
              "unknown device '{}'; use auto, cpu, vulkan[:N] or cuda[:N]", name);
}

std::size_t device_number(std::string_view name) {
  const std::size_t colon = name.find(':');
  if (colon == std::string_view::npos) return 0;
  std::size_t number = 0;
  const char* end = name.data() + name.size();
  const auto parsed = std::from_chars(name.data() + colon + 1, end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end) throw_unknown_name(name);
  return number;
}

}  // namespace

std::vector<Driver> system_drivers() {
  return {{"cuda", list_cuda_devices}, {"vulkan", list_vulkan_devices}};
}

std::vector<DeviceInfo> list_devices(const std::vector<Driver>& drivers) {
  std::vector<DeviceInfo> devices = {cpu_info()};
  // Not in `cpu_info`, which every command pays for.
  if (const std::string model = os::processor_name(); !model.empty()) {
    devices[0].description = fmt::format("{}, {}", model, devices[0].description);
  }
  for (const Driver& driver : drivers) {
    try {
      for (const Candidate& candidate : driver.list()) {
        DeviceInfo& info = devices.emplace_back(candidate.info);
        if (candidate.is_hidden())
          info.description += ", hidden from 'auto' by CUDA_VISIBLE_DEVICES";
        try {
          open_checked(candidate, std::make_shared<Counters>());
        } catch (const Error& error) {
          info.problem = error.what();
        }
        info.faulty = candidate.open && !info.problem.empty();
      }
    } catch (const Error& error) {
      devices.push_back({.name = driver.name, .description = {}, .problem = error.what()});
    }
  }
  return devices;
}

DeviceChooser::DeviceChooser(std::string_view name, const DeviceOptions& options,
                             std::vector<Driver> drivers)
    : mode_(name == "auto"  ? Mode::Auto
            : name == "cpu" ? Mode::Cpu
                            : Mode::NamedGpu),
      drivers_(std::move(drivers)),
      on_warning_(options.on_warning),
      threads_(std::make_shared<ThreadPool>(options.threads)),
      cpu_(std::make_shared<Context>(cpu_info(), open_cpu_backend(threads_), counters_)) {
  if (mode_ == Mode::NamedGpu) open_named(name);
}

const std::vector<Tuning>& DeviceChooser::tunings() {
  if (!tunings_) tunings_ = stored_tunings();
  return *tunings_;
}

void DeviceChooser::take_gpu(const Candidate& candidate, double search_start) {
  gpu_ = open_checked(candidate, counters_, threads_);
  open_seconds_ = seconds_now() - search_start;
  for (const Tuning& stored : tunings()) {
    if (is_for(stored, candidate.info)) tuning_ = stored;
  }
  if (tuning_) gpu_->variants().set_winners(winners_of(*tuning_));
}

double DeviceChooser::open_seconds() const {
  const std::lock_guard lock(mutex_);
  return open_seconds_;
}

void DeviceChooser::use_tuning(const Tuning& tuning) {
  const std::lock_guard lock(mutex_);
  tuning_ = tuning;
  gpu_->variants().set_winners(winners_of(tuning));
}

void DeviceChooser::open_named(std::string_view name) {
  const double start = seconds_now();
  for (const Driver& driver : drivers_) {
    if (driver.name != name.substr(0, name.find(':'))) continue;
    const std::size_t number = device_number(name);
    try {
      const std::vector<Candidate> candidates = driver.list();
      if (number >= candidates.size()) {
        throw_error(ErrorKind::Device, "the last device is {}", candidates.back().info.name);
      }
      return take_gpu(candidates[number], start);
    } catch (const Error& error) {
      throw_error(error.kind(), "cannot use {}: {}", name, error.what());
    }
  }
  throw_unknown_name(name);
}

std::shared_ptr<Context> DeviceChooser::automatic_gpu() {
  std::string problem;
  {
    const std::lock_guard lock(mutex_);
    if (given_up_) return nullptr;
    if (gpu_) return gpu_;
    const double start = seconds_now();
    for (const Driver& driver : drivers_) {
      std::vector<Candidate> candidates;
      try {
        candidates = driver.list();
      } catch (const Error&) {
        continue;  // A machine without this kind of GPU is no cause for a warning.
      }
      for (const Candidate& candidate : candidates) {
        if (candidate.info.software || candidate.is_hidden()) continue;
        try {
          take_gpu(candidate, start);
          return gpu_;
        } catch (const Error& error) {
          problem = fmt::format("cannot use {}: {}", candidate.info.name, error.what());
        }
      }
    }
    given_up_ = true;
  }
  if (!problem.empty()) warn_once(problem);
  return nullptr;
}

// Which GPU is there is known only once its driver is loaded, so the best one that was tuned
// stands for it. Calls too small to repay the opening add up, until together they would have.
bool DeviceChooser::is_worth_opening_for(const Workload& work) {
  std::optional<double> gain;
  double opening = 0;
  for (const Tuning& stored : tunings()) {
    const double its_gain = measured_gain(work, threads_->size(), stored);
    if (stored.software || (gain && its_gain <= *gain)) continue;
    gain = its_gain;
    opening = stored.open_seconds;
  }
  if (!gain) return guessed_gain(work, threads_->size()) > kGuessedOpenSeconds;
  forgone_seconds_ += std::max(*gain, 0.0);
  return *gain > 0 && forgone_seconds_ > opening;
}

std::shared_ptr<Context> DeviceChooser::gpu_for(const Workload& work) {
  if (mode_ != Mode::Auto) return gpu_;
  if (work.one_core_seconds < kLeastGpuSeconds || given_up_) return nullptr;
  std::unique_lock lock(mutex_);
  if (!gpu_) {
    if (!is_worth_opening_for(work)) return nullptr;
    lock.unlock();
    if (!automatic_gpu()) return nullptr;
    lock.lock();
  }
  const unsigned threads = threads_->size();
  const double gain =
      tuning_ ? measured_gain(work, threads, *tuning_) : guessed_gain(work, threads);
  return gain > 0 ? gpu_ : nullptr;
}

std::shared_ptr<Context> DeviceChooser::resident() {
  const std::shared_ptr<Context> gpu = mode_ == Mode::Auto ? automatic_gpu() : gpu_;
  const std::lock_guard lock(mutex_);
  if (!resident_) resident_ = gpu ? gpu : cpu_;
  return resident_;
}

void DeviceChooser::fall_back_or_rethrow(const Error& error) {
  if (mode_ != Mode::Auto || !is_device_fault(error)) throw;
  given_up_ = true;
  warn_once(fmt::format("{} failed: {}", gpu_->info().name, error.what()));
}

void DeviceChooser::warn_once(const std::string& message) {
  if (!warned_.exchange(true)) warn(message + "; using the CPU instead");
}

void DeviceChooser::warn(const std::string& message) const {
  if (on_warning_) {
    on_warning_(message);
  } else {
    fmt::print(stderr, "lockstep: warning: {}\n", message);
  }
}

std::string DeviceChooser::name() const {
  if (mode_ == Mode::Auto) return "auto";
  return (gpu_ ? gpu_ : cpu_)->info().name;
}

Stats DeviceChooser::stats() const {
  Stats stats = counters_->snapshot();
  const std::lock_guard lock(mutex_);
  const bool on_gpu = mode_ == Mode::NamedGpu || counters_->latest_on_gpu;
  stats.device = (on_gpu ? gpu_ : cpu_)->info().name;
  return stats;
}

}  // namespace lockstep::runtime
