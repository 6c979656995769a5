// Checks and translations of public arguments that sorts and top-k share.
#pragma once

#include <cstddef>
#include <span>

#include "algorithms/sort/kernels/key_order.h"
#include "lockstep/sort.h"
#include "runtime/recorder.h"

namespace lockstep::sorting {

// The order of stable operations, over all the bits.
kernels::KeyOrder stable_order_of(detail::KeyType type, bool descending);

// Each throws an error that starts with `operation`.
void check_rows(const char* operation, std::size_t row_length, std::size_t count);
void check_count_is_known(const char* operation, runtime::DeviceCount count,
                          const char* because_of);

inline u64 address_of(std::span<const std::byte> bytes) {
  return reinterpret_cast<u64>(bytes.data());
}

}  // namespace lockstep::sorting
