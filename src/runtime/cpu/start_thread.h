#pragma once

#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

#include "runtime/errors.h"

namespace lockstep::runtime {

// For a thread that the work cannot do without. `purpose` follows "a thread to" in the error.
template <class Work>
std::thread start_thread(std::string_view purpose, Work&& work) {
  try {
    return std::thread(std::forward<Work>(work));
  } catch (const std::system_error& error) {
    throw_error(ErrorKind::OutOfMemory,
                "cannot start a thread to {}: {}; raise the limit on processes or memory", purpose,
                error.code().message());
  }
}

}  // namespace lockstep::runtime
