// Brings each shard its own rows of a call, in input order, with work that does not grow with the
// number of shards.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "algorithms/hash/cpu/shards.h"
#include "runtime/context.h"

namespace lockstep::hashing {

template <class Key, class Value>
struct Rows {
  const Key* keys;
  const Value* values;  // May be null.
  std::size_t count;
};

// What stands for the values of rows that have none.
enum class MissingValues { Nothing, Indices };

// With few shards, each scans all the keys for its own. With more, threads first sort tiles of the
// input by shard, with a counting sort, and each shard then reads its segment of every tile.
template <class Key, class Value>
class Partitioner {
 public:
  // The batch's items index `keys` and `values`. `values` is null only if the rows have none, and
  // then with `MissingValues::Indices` the items are the indices. Returning false stops the run.
  using Apply =
      std::function<bool(u32 shard, ShardItems& batch, const Key* keys, const Value* values)>;

  // Takes all the memory that `run` needs for about `rows` rows, though it can run any number.
  Partitioner(runtime::Context& cpu, std::size_t shards, std::size_t rows,
              MissingValues missing = MissingValues::Nothing);

  // The pieces count as one input. Either all have values, or none.
  void run(std::span<const Rows<Key, Value>> pieces, const Apply& apply);
  void run(Rows<Key, Value> rows, const Apply& apply) { run({&rows, 1}, apply); }

 private:
  struct Tile {
    Rows<Key, Value> piece;
    u32 first;  // In the piece.
    u32 count;
    u32 sorted_first;
  };

  void scan(std::span<const Rows<Key, Value>> pieces, std::size_t rows, const Apply& apply) const;
  bool run_tiles(std::size_t rows, const Apply& apply);
  void sort_tile(std::size_t index) const;
  bool apply_segments(u32 shard, const Apply& apply) const;
  u32* bounds_of(std::size_t tile) const { return bounds_ + tile * (shards_ + 1); }

  u32 shards_;
  MissingValues missing_;
  std::size_t max_tiles_ = 0;
  std::size_t capacity_ = 0;
  std::vector<Tile> tiles_;
  std::optional<runtime::Scratch> scratch_;
  Key* keys_ = nullptr;
  Value* values_ = nullptr;
  u32* bounds_ = nullptr;  // For each tile, where each shard's segment starts, and the last ends.
};

// How many of the keys belong to each shard.
template <class Key>
std::array<u32, kMaxShards> count_by_shard(std::span<const Key> keys, u32 shards);

}  // namespace lockstep::hashing
