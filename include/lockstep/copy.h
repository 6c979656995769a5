#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <vector>

#include "lockstep/batch.h"

namespace lockstep {

/// A 64-bit integer that holds every value of the 32-bit `From`.
template <class To, class From>
concept Widens = std::integral<From> && std::integral<To> && sizeof(From) == 4 && sizeof(To) == 8 &&
                 (std::is_signed_v<To> || std::is_unsigned_v<From>);

namespace detail {

enum class Widening { None, Unsigned, Signed };

void copy(Batch& batch, std::size_t element_bytes, Widening widening, const RawBuffer& from,
          RawBuffer& to, Count count);

/// Elements of a buffer, whatever its own type. `first` and the strides count elements.
struct StridedView {
  struct Axis {
    std::size_t size;
    std::ptrdiff_t stride;
  };

  std::size_t element_bytes;
  std::size_t first;
  std::vector<Axis> axes;  ///< The outermost first.
};

/// A key is a float that sorts as the 16-bit one does. An index goes from 32 bits to 64.
enum class Recoding { None, Float16ToKey, KeyToFloat16, Bfloat16ToKey, KeyToBfloat16, WidenIndex };

/// Writes the view's elements to the start of `to`, in row-major order.
void copy_strided(Batch& batch, const RawBuffer& from, const StridedView& view, Recoding recoding,
                  RawBuffer& to);

}  // namespace detail

/// Copies elements within a device, as they are or into wider integers.
template <class From, class To>
requires(std::same_as<From, To> && (sizeof(From) == 4 || sizeof(From) == 8)) ||
    Widens<To, From> void copy(Batch& batch, const Buffer<From>& from, Buffer<To>& to,
                               Count count = {}) {
  using detail::Widening;
  const Widening widening = std::is_same_v<From, To> ? Widening::None
                            : std::is_signed_v<From> ? Widening::Signed
                                                     : Widening::Unsigned;
  detail::copy(batch, sizeof(From), widening, from, to, count);
}

}  // namespace lockstep
