// Finds the pointers in a kernel's argument struct, so that they can be checked before it runs.
#pragma once

#include <type_traits>

#include "kernel/adapters/cpp.h"

namespace lockstep::simulator {

// Neither half is zero, so no scalar beside a word of padding can equal one.
inline constexpr u64 kRequiredPointerMark = 0x5EC0DE015EC0DE01;
inline constexpr u64 kOptionalPointerMark = 0x5EC0DE025EC0DE02;

// Initializes any pointer to its mark and any scalar to zero. It converts to no struct, so brace
// elision carries it into nested ones.
struct FieldMarker {
  template <class T>
  operator kernels::Ptr<T>() const {
    return kernels::Ptr<T>(std::is_void_v<T> ? kOptionalPointerMark : kRequiredPointerMark);
  }

  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  operator T() const {
    return T{};
  }
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
// An `Args` whose pointers all hold their marks. It adds initializers until no more fit.
template <class Args, class... Markers>
Args marked_arguments(Markers... markers) {
  if constexpr (requires { Args{markers..., FieldMarker{}}; }) {
    return marked_arguments<Args>(markers..., FieldMarker{});
  } else {
    return Args{markers...};
  }
}
#pragma GCC diagnostic pop

}  // namespace lockstep::simulator
