#include "runtime/cpu/brief_threads.h"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/cpu/worker_threads.h"
#include "runtime/os/os.h"

namespace lockstep::runtime {
namespace {

class BriefPipeline {
 public:
  using Stage = std::function<void(void*)>;

  BriefPipeline(std::size_t in_flight, const std::function<void*()>& start, const Stage& work,
                const Stage& finish)
      : start_(start), work_(work), finish_(finish), worked_(in_flight) {}

  void take_part() noexcept {
    std::unique_lock lock(mutex_);
    try {
      while (take_item(lock)) {
      }
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      if (!failure_) failure_ = std::current_exception();
    }
    has_ended_ = true;
    has_room_.notify_all();
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  bool take_item(std::unique_lock<std::mutex>& lock) {
    has_room_.wait(lock, [&] { return has_ended_ || started_ - finished_ < worked_.size(); });
    void* const item = has_ended_ ? nullptr : start_();
    if (item == nullptr) return false;
    const std::size_t turn = started_++;
    lock.unlock();
    work_(item);
    lock.lock();
    worked_[turn % worked_.size()] = item;

    // The next item's slot is empty while another thread finishes it, and that one goes on.
    while (void* const next = std::exchange(worked_[finished_ % worked_.size()], nullptr)) {
      if (failure_) return false;
      lock.unlock();
      finish_(next);
      lock.lock();
      ++finished_;
      has_room_.notify_one();
    }
    return true;
  }

  const std::function<void*()>& start_;
  const Stage& work_;
  const Stage& finish_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::vector<void*> worked_;
  std::size_t started_ = 0;
  std::size_t finished_ = 0;
  bool has_ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void run_on_brief_threads(unsigned threads, std::size_t in_flight,
                          const std::function<void*()>& start,
                          const std::function<void(void* item)>& work,
                          const std::function<void(void* item)>& finish) {
  BriefPipeline pipeline(in_flight, start, work, finish);
  std::vector<std::jthread> helpers(threads > 1 ? affordable_threads(threads - 1) : 0);
  try {
    for (std::jthread& helper : helpers) {
      helper = std::jthread([&pipeline, core = os::current_core()] {
        // As for `QuickStart`.
        if (os::current_core() == core) os::leave_current_core();
        pipeline.take_part();
      });
      std::this_thread::yield();
    }
  } catch (const std::exception&) {
    // The threads that did start are enough.
  }
  pipeline.take_part();
  helpers.clear();
  pipeline.rethrow_failure();
}

}  // namespace lockstep::runtime
