#include "runtime/cpu/parallel.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>

#include <bit>

#include "runtime/cpu/pipeline.h"

namespace lockstep::runtime {

void parallel_for_each(std::size_t count, const std::function<void(std::size_t)>& body) {
  if (count == 1) return body(0);
  if (Scheduler::replacement != nullptr) return Scheduler::replacement->run_tasks(count, body);
  tbb::parallel_for(std::size_t{0}, count, body, tbb::simple_partitioner());
}

void parallel_for_ranges(std::size_t count, std::size_t grain,
                         const std::function<void(std::size_t, std::size_t)>& body) {
  if (count == 0) return;
  if (count <= grain) return body(0, count);
  if (Scheduler::replacement != nullptr) {
    // The finest ranges that oneTBB's halving could make.
    const std::size_t ranges = std::min(count, std::bit_ceil((count + grain - 1) / grain));
    return Scheduler::replacement->run_tasks(
        ranges, [&](std::size_t i) { body(count * i / ranges, count * (i + 1) / ranges); });
  }
  tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count, grain),
                    [&](const auto& range) { body(range.begin(), range.end()); });
}

void run_pipeline(std::size_t in_flight, const std::function<void*()>& start,
                  std::span<const PipelineStage> stages) {
  if (Scheduler::replacement != nullptr) return Scheduler::replacement->run_pipeline(start, stages);
  using tbb::filter_mode;
  const auto mode_of = [](const PipelineStage& stage) {
    return stage.mode == PipelineStage::InOrder ? filter_mode::serial_in_order
                                                : filter_mode::parallel;
  };
  tbb::filter<void, void*> pipeline(filter_mode::serial_in_order, [&](tbb::flow_control& flow) {
    void* const item = start();
    if (item == nullptr) flow.stop();
    return item;
  });
  for (const PipelineStage& stage : stages.first(stages.size() - 1)) {
    pipeline &= tbb::filter<void*, void*>(mode_of(stage), [&stage](void* item) {
      stage.run(item);
      return item;
    });
  }
  const tbb::filter<void*, void> last(mode_of(stages.back()),
                                      [&](void* item) { stages.back().run(item); });
  tbb::parallel_pipeline(in_flight, pipeline & last);
}

}  // namespace lockstep::runtime
