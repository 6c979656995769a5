// What the CPU path and the GPU path are both told about a sort.
#pragma once

#include <cstddef>

#include "algorithms/sort/kernels/key_order.h"

namespace lockstep::sorting {

enum class Payload {
  None,     // The keys are sorted in place, stably if the order covers only some of their bits.
  Values,   // The keys and their values are sorted in place, stably.
  Indices,  // The keys are only read. The values get their stable order, counted within a segment.
};

struct SortShape {
  std::size_t key_bytes;    // 4 or 8.
  std::size_t value_bytes;  // 0 with no payload, 4 with indices, and otherwise 4 or 8.
  Payload payload;
  kernels::KeyOrder order;

  // Whether ranks alone may be sorted, and then turned back into keys.
  bool ranks_suffice() const {
    return payload == Payload::None && order.bit_count == 8 * key_bytes;
  }
};

}  // namespace lockstep::sorting
