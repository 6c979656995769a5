#include "lockstep/fork.h"

#include <oneapi/tbb/global_control.h>

#include <chrono>
#include <new>
#include <thread>

#include "runtime/cpu/thread_pool.h"

namespace lockstep {

void prepare_to_fork() {
  runtime::ThreadPool::release_all();
  // A thread that is just ending still holds oneTBB. If one holds it for good, this wait lets the
  // idle workers stop spinning and fall asleep, so that the child inherits none of their locks.
  constexpr int kTries = 10;
  for (int tries = 0; tries < kTries; ++tries) {
    tbb::task_scheduler_handle scheduler{tbb::attach{}};
    if (tbb::finalize(scheduler, std::nothrow)) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace lockstep
