#pragma once

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <optional>
#include <utility>

namespace lockstep::runtime {

// A device's CPU threads. oneTBB starts them only when parallel work first appears.
class ThreadPool {
 public:
  explicit ThreadPool(unsigned threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Every pool lets go of oneTBB until its next work. None may be working.
  static void release_all();

  unsigned size() const { return size_; }

  // oneTBB's algorithms, called from `work`, use these threads.
  template <class Work>
  void run(Work&& work) {
    arena_.execute(std::forward<Work>(work));
  }

 private:
  unsigned size_;
  std::optional<tbb::global_control> more_threads_than_cores_;
  tbb::task_arena arena_;
};

}  // namespace lockstep::runtime
