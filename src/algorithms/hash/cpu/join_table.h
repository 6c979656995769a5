// The build side of a hash join on the CPU: a map from each key to its place. While the keys are
// distinct, a place is the key's row. At the first repeat, the rows are grouped by a sort instead.
#pragma once

#include <optional>
#include <vector>

#include "algorithms/hash/cpu/partition.h"
#include "algorithms/hash/cpu/perfect_map.h"
#include "algorithms/hash/cpu/probing.h"
#include "algorithms/hash/cpu/row_lists.h"

namespace lockstep::hashing {

template <class Key>
class JoinTable {
 public:
  JoinTable(std::span<const Key> keys, runtime::Context& cpu);

  // Nothing if the keys are distinct.
  std::optional<RowLists> lists() const {
    if (lists_.size() == 0) return std::nullopt;
    return RowLists(lists_.data<u32>(), rows_);
  }

  // Adds what will speed up matching so many keys: a perfect hash for a small table, or else a
  // Bloom filter of two bytes a key, which turns away most missing keys from a nearer cache.
  void prepare_for(std::size_t keys, bool most_are_missing);

  // For at most `kBlockItems` keys, lists the place and the position of each that is present, and
  // returns their number. If that is all `kBlockItems`, it leaves the positions unwritten.
  std::size_t match(std::span<const Key> keys, u32* places, std::uint16_t* positions) const;

 private:
  using Shard = ProbedShard<Line<Key, u32>>;
  using Loops = ProbingLoops<Line<Key, u32>>;

  bool build_map(std::span<const Rows<Key, u32>> pieces, runtime::Context& cpu);
  bool add_distinct(Shard& shard, ShardItems& batch, const Key* keys, const u32* places) const;
  void build_lists(std::span<const Key> keys, runtime::Context& cpu);
  template <class Take>
  static void for_each_run(const Shard& shard, Take take);
  void add_filter(std::size_t size);
  void add_to_filter(std::span<const Key> keys);
  std::span<u32> filter() const { return {filter_.data<u32>(), filter_.size() / sizeof(u32)}; }

  std::size_t rows_;
  std::vector<Shard> map_;
  runtime::HostPages lists_;
  std::unique_ptr<PerfectMap<Key>> perfect_;
  runtime::HostPages filter_;
  const Loops loops_ = std::get<Loops>(probing_loops());
};

}  // namespace lockstep::hashing
