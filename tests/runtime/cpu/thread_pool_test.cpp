#include "runtime/cpu/thread_pool.h"

#include <gtest/gtest.h>
#include <oneapi/tbb/parallel_for.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <functional>
#include <latch>
#include <set>
#include <vector>

#include "lockstep/fork.h"

namespace lockstep::runtime {
namespace {

using namespace std::chrono_literals;

// Runs `tasks` tasks that each wait for all the others, and returns how many threads took part.
std::size_t threads_that_meet(ThreadPool& pool, unsigned tasks,
                              std::chrono::milliseconds patience = 20s) {
  std::mutex mutex;
  std::set<std::thread::id> threads;
  std::atomic<unsigned> arrived = 0;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  const auto meet = [&](unsigned /*task*/) {
    ++arrived;
    while (arrived < tasks && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(100us);
    }
    const std::lock_guard lock(mutex);
    threads.insert(std::this_thread::get_id());
  };
  pool.run([&] { tbb::parallel_for(0u, tasks, meet, tbb::simple_partitioner()); });
  return arrived == tasks ? threads.size() : 0;
}

// The wait status of a forked child that runs `check`: zero if that holds.
int status_in_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

bool forbid_new_threads() {
  constexpr uid_t kNobody = 65534;  // The limit does not bind root.
  const rlimit one{1, 1};
  return (geteuid() != 0 || setuid(kNobody) == 0) && setrlimit(RLIMIT_NPROC, &one) == 0;
}

TEST(ThreadPool, AllItsThreadsWorkAlsoAfterSleeping) {
  for (const unsigned size : {1, 2, 7}) {
    ThreadPool pool(size);
    EXPECT_EQ(threads_that_meet(pool, size), size);
    std::this_thread::sleep_for(200ms);
    EXPECT_EQ(threads_that_meet(pool, size), size);
    EXPECT_LE(threads_that_meet(pool, size + 3, 50ms), size);
  }
}

TEST(ThreadPool, MayEndWhileItsThreadsAreStarting) {
  int runs = 0;
  for (int round = 0; round < 200; ++round) ThreadPool(1 + round % 9).run([&] { ++runs; });
  EXPECT_EQ(runs, 200);
}

TEST(ThreadPool, ServesMoreCallersThanItHasThreads) {
  for (const unsigned size : {1, 2, 3}) {
    ThreadPool pool(size);
    std::atomic<int> sum = 0;
    const auto add = [&] { tbb::parallel_for(0, 100, [&](int i) { sum += i; }); };
    std::vector<std::jthread> callers(6);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int round = 0; round < 50; ++round) pool.run([&] { pool.run(add); });
      });
    }
    callers.clear();
    EXPECT_EQ(sum, 6 * 50 * 4950);
  }
}

TEST(ThreadPool, CallersMayFillItBeforeItsThreadsEnter) {
  std::atomic<int> runs = 0;
  const auto nap = [&](int /*task*/) {
    std::this_thread::sleep_for(50us);
    ++runs;
  };
  for (int round = 0; round < 100; ++round) {
    ThreadPool pool(4);
    std::latch ready(6);
    std::vector<std::jthread> callers(6);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        ready.arrive_and_wait();
        pool.run([&] { tbb::parallel_for(0, 8, nap); });
      });
    }
  }
  EXPECT_EQ(runs, 100 * 6 * 8);
}

TEST(ThreadPool, ObeysTheProgramsLimitOnOneTbb) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 2);
  ThreadPool pool(6);
  EXPECT_LE(threads_that_meet(pool, 6, 100ms), 2u);
}

TEST(ThreadPool, WorksAloneWhenNoThreadCanStart) {
  prepare_to_fork();
  EXPECT_EQ(status_in_child([] {
              ThreadPool pool(64);
              return forbid_new_threads() && threads_that_meet(pool, 64, 50ms) == 1;
            }),
            0);
}

TEST(ThreadPool, BothSidesOfAForkGetAllTheirThreads) {
  ThreadPool pool(4);
  ASSERT_EQ(threads_that_meet(pool, 4), 4u);
  prepare_to_fork();
  EXPECT_EQ(status_in_child([&] { return threads_that_meet(pool, 4) == 4; }), 0);
  EXPECT_EQ(threads_that_meet(pool, 4), 4u);
}

}  // namespace
}  // namespace lockstep::runtime
