#include "runtime/cpu/worker_threads.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <new>
#include <thread>

#include "runtime/os/os.h"

namespace lockstep::runtime {
namespace {

// What oneTBB assumes of a thread when it decides how deeply stolen tasks may nest.
constexpr std::size_t kWorkerStackBytes = std::size_t{4} << 20;
constexpr std::size_t kStackGuardBytes = std::size_t{64} << 10;
// A stack, the 64 MiB that glibc's malloc reserves for a thread, and oneTBB's own blocks.
constexpr std::size_t kAddressSpacePerThread = std::size_t{72} << 20;

void* map_untouched(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory != MAP_FAILED ? memory : nullptr;
}

bool has_limit(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

}  // namespace

unsigned affordable_threads(unsigned wanted) {
  if (!has_limit(RLIMIT_AS) && !has_limit(RLIMIT_DATA)) return wanted;
  for (; wanted != 0; wanted = wanted * 3 / 4) {
    const std::size_t bytes = 4 * kAddressSpacePerThread * wanted;
    if (void* trial = map_untouched(bytes)) {
      munmap(trial, bytes);
      break;
    }
  }
  return wanted;
}

WorkerThreads::WorkerThreads(tbb::task_arena& arena, unsigned count)
    : arena_(arena), count_(affordable_threads(count)), creators_core_(os::current_core()) {
  if (count_ == 0) return;
  others_.reserve(count_ - 1);
  pending_.reserve(count_);
  start(first_, [](void* self) -> void* {
    auto& workers = *static_cast<WorkerThreads*>(self);
    if (os::current_core() == workers.creators_core_) os::leave_current_core();
    workers.start_others();
    workers.run_tasks();
    return nullptr;
  });
}

WorkerThreads::~WorkerThreads() {
  if (first_.stack == nullptr) return;
  if (getpid() != process_) {
    // A forked child has none of the threads, so nobody is left to release.
    new (&pending_) std::vector<tbb::task_handle>();
    return;
  }
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
    pending_.clear();
  }
  join(first_);
  for (const Thread& thread : others_) join(thread);
}

// The stack is ours because oneTBB links a sleeping thread's stack into a list. In a forked child,
// libc would give its own stacks to new threads while that list still points into them.
bool WorkerThreads::start(Thread& thread, void* (*entry)(void*)) {
  void* stack = map_untouched(kStackGuardBytes + kWorkerStackBytes);
  if (stack == nullptr) return false;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  const bool has_started =
      mprotect(stack, kStackGuardBytes, PROT_NONE) == 0 &&
      pthread_attr_setstack(&attributes, static_cast<char*>(stack) + kStackGuardBytes,
                            kWorkerStackBytes) == 0 &&
      pthread_create(&thread.id, &attributes, entry, this) == 0;
  pthread_attr_destroy(&attributes);
  if (has_started) {
    thread.stack = stack;
  } else {
    munmap(stack, kStackGuardBytes + kWorkerStackBytes);
  }
  return has_started;
}

void WorkerThreads::start_others() {
  const auto entry = [](void* self) -> void* {
    static_cast<WorkerThreads*>(self)->run_tasks();
    return nullptr;
  };
  const auto is_wanted = [this] {
    const std::lock_guard lock(mutex_);
    return !is_stopping_ && others_.size() + 1 < count_;
  };
  for (Thread thread{}; is_wanted() && start(thread, entry);) others_.push_back(thread);
}

void WorkerThreads::run_tasks() noexcept {
  const std::thread::id self = std::this_thread::get_id();
  bool has_entered = false;
  const auto enter = [&] {
    // While callers fill the arena, oneTBB hands this function to one of them, who must not stay.
    if (std::this_thread::get_id() != self) return;
    has_entered = true;
    tbb::task_group group;
    {
      const std::lock_guard lock(mutex_);
      if (is_stopping_) return;
      pending_.push_back(group.defer([] {}));
    }
    group.wait();
  };
  try {
    while (!has_entered) arena_.execute(enter);
  } catch (const std::exception&) {
    // oneTBB had no memory for this thread, and the others do its share.
  }
}

void WorkerThreads::join(const Thread& thread) {
  pthread_join(thread.id, nullptr);
  munmap(thread.stack, kStackGuardBytes + kWorkerStackBytes);
}

}  // namespace lockstep::runtime
