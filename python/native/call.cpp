#include "call.h"

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>

#include "lockstep/error.h"
#include "lockstep/fork.h"

namespace lockstep::python {
namespace {

// A call may be waiting on a pipe for ever.
constexpr std::chrono::seconds kLongestForkWait{30};

// Calls pass together. A fork waits until none is inside, and keeps new ones out.
class ForkGate {
 public:
  explicit ForkGate(bool is_broken) : is_broken_(is_broken) {}

  bool is_broken() const { return is_broken_; }

  void enter() {
    if (is_broken_) {
      throw std::runtime_error(
          "this process was forked in the middle of another thread's Lockstep call; start "
          "processes with multiprocessing's 'spawn' or 'forkserver' method");
    }
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_closed_; });
    ++calls_;
    was_used_ = true;
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    if (--calls_ == 0 && is_closed_) changed_.notify_all();
  }

  void close() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_closed_; });
    is_closed_ = true;
    is_quiet_ = changed_.wait_for(lock, kLongestForkWait, [&] { return calls_ == 0; });
    if (is_quiet_ && std::exchange(was_used_, false)) prepare_to_fork();
  }

  void open() {
    const std::lock_guard lock(mutex_);
    is_closed_ = false;
    changed_.notify_all();
  }

  // Threads that the child does not have may hold this gate's mutex.
  ForkGate* replacement_for_child() const { return new ForkGate(is_broken_ || !is_quiet_); }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int calls_ = 0;
  bool is_closed_ = false;
  bool is_quiet_ = true;
  bool was_used_ = false;
  const bool is_broken_;
};

// Never destroyed, since a daemon thread may be in a call at exit.
ForkGate* gate = new ForkGate(false);

// Before Python 3.14, a daemon thread that asks for the GIL during shutdown is unwound, which would
// abort the process at the first C++ frame that may not throw. Here it sleeps until the end
// instead.
void retake_gil(PyThreadState* thread) {
  struct SleepIfUnwound {
    bool has_returned = false;
    ~SleepIfUnwound() {
      while (!has_returned) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } guard;
  PyEval_RestoreThread(thread);
  guard.has_returned = true;
}

void release_gil_for(const std::function<void()>& work) {
  std::exception_ptr failure;
  PyThreadState* const thread = PyEval_SaveThread();
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  retake_gil(thread);
  if (failure) std::rethrow_exception(failure);
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object translate = nb::module_::import_("lockstep._errors").attr("from_native");
    const nb::object raised = translate(static_cast<int>(error.kind()), to_bytes(error.what()));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

}  // namespace

void run_without_gil(const std::function<void()>& work) {
  release_gil_for([&] {
    struct Inside {
      Inside() { gate->enter(); }
      ~Inside() { gate->leave(); }
    } const inside;
    work();
  });
}

void run_with_gil(const std::function<void()>& work) {
  std::exception_ptr failure;
  gate->leave();
  try {
    const nb::gil_scoped_acquire gil;
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  gate->enter();
  if (failure) std::rethrow_exception(failure);
}

void let_fork_pass() {
  gate->leave();
  gate->enter();
}

bool was_forked_in_a_call() { return gate->is_broken(); }

void Stop::throw_if_requested() const {
  if (source_.stop_requested()) throw std::runtime_error("the work was interrupted");
}

void bind_calls(nb::module_& module) {
  nb::register_exception_translator(raise_in_python);
  nb::class_<Stop>(module, "Stop").def(nb::init<>()).def("request", &Stop::request);
  module.def("before_fork", [] { release_gil_for([] { gate->close(); }); });
  module.def("after_fork_in_parent", [] { gate->open(); });
  module.def("after_fork_in_child", [] { gate = gate->replacement_for_child(); });
  module.def("never_destroy", [](nb::handle object) { object.inc_ref(); });
}

}  // namespace lockstep::python
