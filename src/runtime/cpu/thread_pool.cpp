#include "runtime/cpu/thread_pool.h"

#include <oneapi/tbb/info.h>

#include <mutex>
#include <set>

#include "runtime/errors.h"
#include "runtime/os/os.h"

namespace lockstep::runtime {
namespace {

constexpr unsigned kMaxThreads = 1024;

unsigned core_count() {
  // oneTBB gives the same answer, but first searches for an OpenMP library and loads it.
  if (const std::optional<unsigned> cores = os::allowed_cores()) return *cores;
  return static_cast<unsigned>(tbb::info::default_concurrency());
}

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

ThreadPool::ThreadPool(unsigned threads)
    : size_(checked_size(threads)), arena_(static_cast<int>(size_)) {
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
  for (ThreadPool* pool : live_pools().pools) pool->arena_.terminate();
}

}  // namespace lockstep::runtime
