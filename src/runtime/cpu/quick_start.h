#pragma once

#include <oneapi/tbb/task_group.h>
#include <oneapi/tbb/task_scheduler_observer.h>

#include <thread>

#include "runtime/os/os.h"

namespace lockstep::runtime {

// For parallel work of a few milliseconds. Linux may start a worker on the caller's core and take
// 10 ms to move it to an idle one. While this lives, such a worker moves at once; none is pinned.
// Make it inside the arena, just before the work.
class QuickStart final : public tbb::task_scheduler_observer {
 public:
  QuickStart() {
    observe(true);
    // A task wakes the workers, and yielding lets one that is queued here run and leave.
    wake_.run([] {});
    std::this_thread::yield();
  }
  QuickStart(const QuickStart&) = delete;
  QuickStart& operator=(const QuickStart&) = delete;
  ~QuickStart() noexcept override {
    wake_.wait();
    observe(false);
  }

 private:
  void on_scheduler_entry(bool is_worker) override {
    if (is_worker && os::current_core() == callers_core_) os::leave_current_core();
  }

  int callers_core_ = os::current_core();
  tbb::task_group wake_;
};

}  // namespace lockstep::runtime
