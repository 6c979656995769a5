// Pre-aggregation for a map's updates. Where a sample shows few keys or hot ones, each thread
// reduces a slice of the rows in a small cache of its own, so that no shard gets most of the work.
#pragma once

#include "algorithms/hash/cpu/partition.h"
#include "algorithms/hash/kernels/update_rule.h"

namespace lockstep::hashing {

template <class Key>
struct Updates {
  std::span<const Key> keys;
  const void* values;       // If null, every value is 1.
  std::size_t value_bytes;  // Values that are narrower than the table's are widened.
  kernels::UpdateRule rule;
};

template <class Key, class Value>
using RowSink = std::function<void(std::span<const Rows<Key, Value>>)>;

// Hands `sink` rows that, applied in order, have the effect of `updates`. No key is in more of them
// than it was. All memory is taken before the first call of `sink`.
template <class Key, class Value>
void combine(runtime::Context& cpu, const Updates<Key>& updates, const RowSink<Key, Value>& sink);

}  // namespace lockstep::hashing
