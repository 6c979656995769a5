#pragma once

#include <string>
#include <system_error>
#include <utility>

#include "lockstep/error.h"

namespace lockstep::cli {

// `purpose` completes "a thread to".
template <class Thread, class Work>
Thread start_thread(const std::string& purpose, Work work) {
  try {
    return Thread(std::move(work));
  } catch (const std::system_error& error) {
    throw Error(Error::Kind::OutOfMemory, "cannot start a thread to " + purpose + ": " +
                                              error.code().message() +
                                              "; raise the limit on processes or memory");
  }
}

}  // namespace lockstep::cli
