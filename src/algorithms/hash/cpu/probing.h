// A map's inner loops, compiled for each instruction set.
#pragma once

#include <tuple>

#include "algorithms/hash/cpu/lines.h"
#include "algorithms/hash/kernels/update_rule.h"

namespace lockstep::hashing {

template <class LineType>
struct ProbingLoops {
  using Key = typename LineType::Key;
  using Value = typename LineType::Value;
  using Shard = ProbedShard<LineType>;

  // The shard must have room for the whole batch. If `values` is null, every value is 1.
  void (*update)(Shard& shard, ShardItems& batch, const Key* keys, const Value* values,
                 kernels::UpdateRule rule);
  void (*erase)(Shard& shard, ShardItems& batch, const Key* keys);
  // For at most `kBlockItems` keys. `values` may be null.
  void (*find)(std::span<const Shard> shards, std::span<const Key> keys, Value* values, u8* found);
};

template <class Key>
using LoopsForKey = std::tuple<ProbingLoops<Line<Key, NoValue>>, ProbingLoops<Line<Key, u32>>,
                               ProbingLoops<Line<Key, u64>>>;
using AllProbingLoops = decltype(std::tuple_cat(LoopsForKey<u32>(), LoopsForKey<u64>()));

AllProbingLoops probing_loops();

}  // namespace lockstep::hashing
