#pragma once

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace lockstep::runtime {

class WorkerThreads;

// The cores that the process may use.
unsigned core_count();

// A device's CPU threads: the caller's, and workers that start with the first work. If some cannot
// start, the rest do their share.
class ThreadPool {
 public:
  explicit ThreadPool(unsigned threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Every pool ends its workers and lets go of oneTBB until its next work. None may be working.
  static void release_all();

  unsigned size() const { return size_; }
  bool has_started() const { return has_started_; }

  // oneTBB's algorithms, called from `work`, use these threads.
  template <class Work>
  void run(Work&& work) {
    Entry entry(*this);
    entry.arena().execute(std::forward<Work>(work));
  }

 private:
  // Readies the pool for one call of `run`, and chooses the arena for it.
  class Entry {
   public:
    explicit Entry(ThreadPool& pool);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    tbb::task_arena& arena() { return private_arena_ ? *private_arena_ : pool_.arena_; }

   private:
    ThreadPool& pool_;
    bool is_sole_caller_ = false;
    std::optional<tbb::task_arena> private_arena_;
  };

  void start_workers();
  void release();

  unsigned size_;
  std::optional<tbb::global_control> more_threads_than_cores_;
  tbb::task_arena arena_;
  std::atomic<std::thread::id> sole_caller_;  // Who is in a pool of one thread.
  std::mutex start_mutex_;
  std::atomic<bool> has_started_ = false;
  std::unique_ptr<WorkerThreads> workers_;
};

}  // namespace lockstep::runtime
