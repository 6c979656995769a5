// A pipeline on the calling arena's threads.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace lockstep::runtime {

struct PipelineStage {
  enum Mode { InOrder, Parallel };

  Mode mode;  // `InOrder` takes one item at a time.
  std::function<void(void* item)> run;
};

// Takes items from `start`, in order, until it gives null, and passes each through the stages. At
// most `in_flight` are under way at once.
void run_pipeline(std::size_t in_flight, const std::function<void*()>& start,
                  std::span<const PipelineStage> stages);

// Runs parallel loops and pipelines in place of oneTBB. A benchmark sets one, while no work is
// under way, to measure their critical path.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  virtual void run_tasks(std::size_t count, const std::function<void(std::size_t)>& body) = 0;
  virtual void run_pipeline(const std::function<void*()>& start,
                            std::span<const PipelineStage> stages) = 0;

  static inline Scheduler* replacement = nullptr;
};

}  // namespace lockstep::runtime
