#include "runtime/cpu/thread_pool.h"

#include <oneapi/tbb/info.h>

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
}

}  // namespace lockstep::runtime
