#pragma once

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <pthread.h>
#include <unistd.h>

#include <mutex>
#include <vector>

namespace lockstep::runtime {

// Under a limit on memory, threads may take a quarter of what is left. The work needs the rest.
unsigned affordable_threads(unsigned wanted);

// Threads that run an arena's tasks, in place of oneTBB's own workers. Those start one another, and
// one that fails to start terminates the process; here a failure only means fewer threads.
class WorkerThreads {
 public:
  // Starts up to `count`. The arena must have that many slots reserved for application threads.
  WorkerThreads(tbb::task_arena& arena, unsigned count);
  WorkerThreads(const WorkerThreads&) = delete;
  WorkerThreads& operator=(const WorkerThreads&) = delete;
  // The arena must be idle.
  ~WorkerThreads();

 private:
  struct Thread {
    pthread_t id;
    void* stack;
  };

  bool start(Thread& thread, void* (*entry)(void*));
  void start_others();
  void run_tasks() noexcept;
  static void join(const Thread& thread);

  tbb::task_arena& arena_;
  const unsigned count_;
  const int creators_core_;
  const pid_t process_ = getpid();
  // The first thread starts the others, so that the creator pays for one however many there are.
  Thread first_{};
  std::vector<Thread> others_;

  std::mutex mutex_;
  bool is_stopping_ = false;
  // Each thread runs other tasks while it waits for one of these, and leaves when it is destroyed.
  std::vector<tbb::task_handle> pending_;
};

}  // namespace lockstep::runtime
