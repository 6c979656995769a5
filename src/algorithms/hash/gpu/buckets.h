// The size of a map's or a join's table. kernels/bucket_layout.h describes it.
#pragma once

#include "algorithms/hash/gpu/table.h"
#include "algorithms/hash/kernels/bucket_layout.h"

namespace lockstep::hashing {

// A rebuilt table of 32-bit pairs then takes just under 20 bytes an entry.
inline std::size_t room_in_buckets(std::size_t size) { return size * 14 / 11; }

// At its fullest, a search for a key that is present visits under 1.3 buckets. Larger buckets even
// out the load better, so they may be fuller: 58% of 2 slots, 69% of 3, or 80% of 6.
inline kernels::TableMemory buckets_in(runtime::Region region, TableShape shape, std::size_t room) {
  const u32 slots = slots_per_bucket(table_memory(region, shape, 0));
  const std::size_t percent = slots == 2 ? 58 : slots == 3 ? 69 : 80;
  return table_memory(region, shape, room * 100 / (slots * percent) + 1);
}

inline std::size_t bytes_of_buckets(TableShape shape, std::size_t room) {
  const kernels::TableMemory table = buckets_in({}, shape, room);
  return bucket_offset(table, table.capacity);
}

}  // namespace lockstep::hashing
