#include "algorithms/sort/arguments.h"

#include "runtime/errors.h"

namespace lockstep::sorting {

kernels::KeyOrder stable_order_of(detail::KeyType type, bool descending) {
  return {.kind = type.kind == detail::KeyKind::Float    ? kernels::kFloatKeys
                  : type.kind == detail::KeyKind::Signed ? kernels::kSignedKeys
                                                         : kernels::kUnsignedKeys,
          .descending = descending,
          .begin_bit = 0,
          .bit_count = static_cast<u32>(8 * type.bytes)};
}

void check_rows(const char* operation, std::size_t row_length, std::size_t count) {
  if (count != 0 && (row_length == 0 || count % row_length != 0)) {
    throw_error(ErrorKind::InvalidArgument, "{}: {} keys do not make whole rows of {}", operation,
                count, row_length);
  }
}

void check_count_is_known(const char* operation, runtime::DeviceCount count,
                          const char* because_of) {
  if (count.source.address != 0) {
    throw_error(ErrorKind::InvalidArgument, "{}: a count on the device cannot be combined with {}",
                operation, because_of);
  }
}

}  // namespace lockstep::sorting
