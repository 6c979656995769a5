#pragma once

#include <oneapi/tbb/task_group.h>
#include <oneapi/tbb/task_scheduler_observer.h>
#include <sched.h>

#include <thread>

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
#ifdef __linux__
  void on_scheduler_entry(bool is_worker) override {
    cpu_set_t allowed;
    if (!is_worker || callers_core_ < 0 || sched_getcpu() != callers_core_ ||
        sched_getaffinity(0, sizeof(allowed), &allowed) != 0) {
      return;
    }
    cpu_set_t others = allowed;
    CPU_CLR(callers_core_, &others);
    if (sched_setaffinity(0, sizeof(others), &others) == 0) {
      sched_setaffinity(0, sizeof(allowed), &allowed);
    }
  }

  int callers_core_ = sched_getcpu();
#endif
  tbb::task_group wake_;
};

}  // namespace lockstep::runtime
