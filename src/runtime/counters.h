#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <vector>

#include "lockstep/device.h"
#include "runtime/choice/variants.h"

namespace lockstep::runtime {

// The running totals behind `Device::stats`.
class Counters {
 public:
  std::atomic<std::uint64_t> dispatches = 0;
  std::atomic<std::uint64_t> submits = 0;
  std::atomic<std::uint64_t> allocations = 0;
  std::atomic<std::uint64_t> bytes_uploaded = 0;
  std::atomic<std::uint64_t> bytes_downloaded = 0;
  std::atomic<bool> latest_on_gpu = false;

  void add_time(std::string_view stage, double seconds);
  void add_variant(Variant variant) { ran_[static_cast<std::size_t>(variant)] = true; }
  // Everything but the device's name.
  Stats snapshot() const;

 private:
  std::array<std::atomic<bool>, kVariants.size()> ran_{};
  mutable std::mutex mutex_;
  std::vector<StageTime> stages_;
};

inline double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Adds its own lifetime to a stage. Stages timed on several threads add up.
class StageTimer {
 public:
  StageTimer(Counters& counters, std::string_view stage) : counters_(counters), stage_(stage) {}
  StageTimer(const StageTimer&) = delete;
  StageTimer& operator=(const StageTimer&) = delete;
  ~StageTimer() { counters_.add_time(stage_, seconds_now() - start_); }

 private:
  Counters& counters_;
  std::string_view stage_;
  double start_ = seconds_now();
};

}  // namespace lockstep::runtime
