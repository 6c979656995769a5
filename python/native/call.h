// How every binding calls the library: without the GIL, and never while the process forks.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <type_traits>

namespace lockstep::python {

namespace nb = nanobind;

void run_without_gil(const std::function<void()>& work);

// `work` must not touch a Python object. An object's own lock is taken inside it, so that a forked
// child never inherits one that is held.
template <class Work>
auto without_gil(Work work) {
  if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
    run_without_gil(std::ref(work));
  } else {
    std::optional<std::invoke_result_t<Work>> result;
    run_without_gil([&] { result.emplace(work()); });
    return std::move(*result);
  }
}

// For calling back into Python from inside `without_gil`, with no lock held.
void run_with_gil(const std::function<void()>& work);

// For long work, at a point where it holds no lock and no worker thread.
void let_fork_pass();

// Then every call in this process throws.
bool was_forked_in_a_call();

// Lets the thread that took a Ctrl-C end another's long work.
class Stop {
 public:
  void request() { source_.request_stop(); }
  std::stop_token token() const { return source_.get_token(); }
  void throw_if_requested() const;

 private:
  std::stop_source source_;
};

// Paths and messages cross as bytes, since they need not be UTF-8.
inline std::string from_bytes(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nb::bytes to_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }

void bind_calls(nb::module_& module);

}  // namespace lockstep::python
