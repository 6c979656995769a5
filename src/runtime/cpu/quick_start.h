#pragma once

#include <oneapi/tbb/task_group.h>

#include <thread>

#include "runtime/os/os.h"

namespace lockstep::runtime {

// For parallel work of a few milliseconds. Linux may wake a worker on the caller's core and take
// 10 ms to move it to an idle one. This makes such a worker move at once; none is pinned.
// Make it inside the arena, just before the work.
class QuickStart {
 public:
  QuickStart() {
    wake_.run([caller = std::this_thread::get_id(), core = os::current_core()] {
      const bool is_worker = std::this_thread::get_id() != caller;
      if (is_worker && os::current_core() == core) os::leave_current_core();
    });
    // Lets a worker that is queued on this core run the task.
    std::this_thread::yield();
  }
  QuickStart(const QuickStart&) = delete;
  QuickStart& operator=(const QuickStart&) = delete;
  ~QuickStart() noexcept { wake_.wait(); }

 private:
  tbb::task_group wake_;
};

}  // namespace lockstep::runtime
