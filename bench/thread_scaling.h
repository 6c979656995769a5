// What 32 cores could give, as any number of cores can measure it: whether the work grows with the
// threads, and how much of it lies on the critical path.
#pragma once

#include <fmt/format.h>

#include <ctime>
#include <string>

#include "lockstep/device.h"
#include "runtime/cpu/pipeline.h"
#include "side_by_side.h"

namespace lockstep::bench {

inline double cpu_seconds(const std::function<void()>& run) {
  const std::clock_t start = std::clock();
  run();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

// While it lives, tasks run one after another on the calling thread, and are timed. A loop adds
// only its longest task to the critical path, and a pipeline its busiest in-order stage or its
// longest item.
class CriticalPath final : public runtime::Scheduler {
 public:
  CriticalPath() { replacement = this; }
  CriticalPath(const CriticalPath&) = delete;
  CriticalPath& operator=(const CriticalPath&) = delete;
  ~CriticalPath() override { replacement = nullptr; }

  struct Seconds {
    double work;
    double span;  // What no number of cores would shorten.
  };

  static Seconds of(const std::function<void()>& run) {
    CriticalPath path;
    const double span = path.span_of(run);
    return {span + path.overlapped_, span};
  }

  void run_tasks(std::size_t count, const std::function<void(std::size_t)>& body) override {
    double longest = 0;
    const double all = span_of([&] {
      for (std::size_t i = 0; i < count; ++i)
        longest = std::max(longest, span_of([&] { body(i); }));
    });
    overlapped_ += all - longest;
  }

  void run_pipeline(const std::function<void*()>& start,
                    std::span<const runtime::PipelineStage> stages) override {
    std::vector<double> busy(stages.size() + 1);
    double longest = 0;
    const double all = span_of([&] {
      for (void* item = nullptr;;) {
        double latency = span_of([&] { item = start(); });
        busy.back() += latency;
        if (item == nullptr) return;
        for (std::size_t i = 0; i < stages.size(); ++i) {
          const double seconds = span_of([&] { stages[i].run(item); });
          if (stages[i].mode == runtime::PipelineStage::InOrder) busy[i] += seconds;
          latency += seconds;
        }
        longest = std::max(longest, latency);
      }
    });
    overlapped_ += all - std::max(longest, std::ranges::max(busy));
  }

 private:
  static double thread_seconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
  }

  double span_of(const std::function<void()>& run) {
    const double start = thread_seconds() - overlapped_;
    run();
    return thread_seconds() - overlapped_ - start;
  }

  double overlapped_ = 0;  // Seconds that enough cores would have hidden behind other work.
};

class ScalingTable {
 public:
  using Step = std::function<void(const Device&)>;

  // With `wanted` names, it runs only the rows that start with one.
  explicit ScalingTable(std::vector<std::string> wanted = {}) : wanted_(std::move(wanted)) {
    fmt::print(
        "| Work | CPU ms, 2 threads | 32 threads | Ratio | Target | Tasks alone | Serial share |\n"
        "|---|---|---|---|---|---|---|\n");
  }

  // `prepare` comes before each run, untimed.
  void row(
      const std::string& name, const Step& work, const Step& prepare = [](const Device&) {}) const {
    constexpr double kTarget = 1.3;
    const auto starts = [&](const std::string& start) { return name.starts_with(start); };
    if (!wanted_.empty() && std::ranges::none_of(wanted_, starts)) return;
    std::vector<Contender> runs;
    for (const Device& device : devices_) {
      runs.push_back({[&] { work(device); }, [&] { prepare(device); }});
    }
    const std::vector<double> seconds = median_seconds(runs, 5, cpu_seconds);
    const std::vector<double> work_alone = median_seconds(
        runs, 3, [](const std::function<void()>& run) { return CriticalPath::of(run).work; });
    const double share = median_seconds({runs[1]}, 3, [](const std::function<void()>& run) {
      const CriticalPath::Seconds path = CriticalPath::of(run);
      return path.span / path.work;
    })[0];
    const double ratio = seconds[1] / seconds[0];
    fmt::print("| {} | {:.0f} | {:.0f} | {:.2f} | {}, {} | {:.2f} | {:.0f}% |\n", name,
               seconds[0] * 1e3, seconds[1] * 1e3, ratio, kTarget,
               ratio <= kTarget ? "met" : "missed", work_alone[1] / work_alone[0], 100 * share);
    std::fflush(stdout);
  }

 private:
  std::vector<std::string> wanted_;
  const Device devices_[2] = {Device::open("cpu", {.threads = 2}),
                              Device::open("cpu", {.threads = 32})};
};

}  // namespace lockstep::bench
