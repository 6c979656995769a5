// Inserts rows into a table of buckets, or reduces them into it.
#pragma once

#include "algorithms/hash/gpu/table.h"

namespace lockstep::hashing {

struct UpdatedTable {
  kernels::TableMemory memory;  // It has room for the rows, or for `limit` entries.
  runtime::Region region;
  std::size_t limit;  // More entries than this fail the batch, and leave the table as it was.
  bool is_empty;      // Of erased keys too.
};

// With no values, a row counts as one in a sum. In a map that `is_empty`, it has its index.
void record_map_update(runtime::Recorder& recorder, UpdatedTable table, Items rows,
                       kernels::UpdateRule rule);

}  // namespace lockstep::hashing
