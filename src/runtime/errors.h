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

// Whether another device might succeed where this one failed.
inline bool is_device_fault(const Error& error) {
  return error.kind() == ErrorKind::Device || error.kind() == ErrorKind::OutOfMemory;
}

}  // namespace lockstep
