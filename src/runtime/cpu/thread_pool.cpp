#include "runtime/cpu/thread_pool.h"

#include <oneapi/tbb/info.h>

#include <algorithm>
#include <set>

#include "runtime/cpu/worker_threads.h"
#include "runtime/errors.h"
#include "runtime/os/os.h"

namespace lockstep::runtime {
namespace {

constexpr unsigned kMaxThreads = 1024;

struct LivePools {
  std::mutex mutex;
  std::set<ThreadPool*> pools;
};

// Never destroyed, since a static Device may outlive it.
LivePools& live_pools() {
  static LivePools& live = *new LivePools;
  return live;
}

unsigned checked_size(unsigned threads) {
  if (threads > kMaxThreads) {
    throw_error(ErrorKind::InvalidArgument, "{} threads are more than the limit of {}", threads,
                kMaxThreads);
  }
  return threads == 0 ? core_count() : threads;
}

}  // namespace

unsigned core_count() {
  // oneTBB gives the same answer, but first searches for an OpenMP library and loads it.
  if (const std::optional<unsigned> cores = os::allowed_cores()) return *cores;
  return static_cast<unsigned>(tbb::info::default_concurrency());
}

// With every slot reserved, oneTBB starts no workers of its own.
ThreadPool::ThreadPool(unsigned threads)
    : size_(checked_size(threads)), arena_(static_cast<int>(size_), size_) {
  // oneTBB obeys the lowest of the live limits, so every pool must ask for the same one.
  if (size_ > core_count()) {
    more_threads_than_cores_.emplace(tbb::global_control::max_allowed_parallelism, kMaxThreads);
  }
  const std::lock_guard lock(live_pools().mutex);
  live_pools().pools.insert(this);
}

ThreadPool::~ThreadPool() {
  const std::lock_guard lock(live_pools().mutex);
  live_pools().pools.erase(this);
}

void ThreadPool::release_all() {
  const std::lock_guard lock(live_pools().mutex);
  for (ThreadPool* pool : live_pools().pools) pool->release();
}

void ThreadPool::release() {
  workers_.reset();
  has_started_ = false;
  arena_.terminate();
}

void ThreadPool::start_workers() {
  const std::lock_guard lock(start_mutex_);
  if (has_started_) return;
  arena_.initialize();
  // The program may have limited oneTBB as a whole.
  const std::size_t threads = std::clamp<std::size_t>(
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism), 1, size_);
  workers_ = std::make_unique<WorkerThreads>(arena_, static_cast<unsigned>(threads - 1));
  has_started_ = true;
}

ThreadPool::Entry::Entry(ThreadPool& pool) : pool_(pool) {
  if (!pool.has_started_) pool.start_workers();
  if (pool.size_ != 1) return;
  // For a second caller in an arena of one slot, oneTBB would start a worker after all.
  const std::thread::id self = std::this_thread::get_id();
  std::thread::id occupant;
  is_sole_caller_ = pool.sole_caller_.compare_exchange_strong(occupant, self);
  if (!is_sole_caller_ && occupant != self) private_arena_.emplace(1);
}

ThreadPool::Entry::~Entry() {
  if (is_sole_caller_) pool_.sole_caller_.store({}, std::memory_order_release);
}

}  // namespace lockstep::runtime
