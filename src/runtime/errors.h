#pragma once

#include <fmt/format.h>

#include <utility>

#include "lockstep/error.h"

namespace lockstep {

using ErrorKind = Error::Kind;

template <class... Values>
[[noreturn]] void throw_error(ErrorKind kind, fmt::format_string<Values...> format,
                              Values&&... values) {
  throw Error(kind, fmt::format(format, std::forward<Values>(values)...));
}

// A device failed while results were replacing the caller's array, which may have been the input.
class BrokenDownload : public Error {
 public:
  explicit BrokenDownload(const Error& cause)
      : Error(ErrorKind::Device,
              fmt::format("{}; the results were written only in part", cause.what())) {}
};

// Whether another device might succeed where this one failed.
inline bool is_device_fault(const Error& error) {
  if (dynamic_cast<const BrokenDownload*>(&error) != nullptr) return false;
  return error.kind() == ErrorKind::Device || error.kind() == ErrorKind::OutOfMemory;
}

}  // namespace lockstep
