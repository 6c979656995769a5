#pragma once

#include <stdexcept>
#include <string>

namespace lockstep {

/// What every Lockstep call throws. `what()` is one line that names the cause.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    InvalidArgument,  ///< The call or its input is malformed.
    Capacity,         ///< An output is too small, or a stated limit was passed.
    OutOfMemory,      ///< The device or the host could not allocate.
    Device,           ///< The device could not open, compile or run.
    Io,               ///< A file could not be read or written.
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  Kind kind() const noexcept { return kind_; }

 private:
  Kind kind_;
};

}  // namespace lockstep
