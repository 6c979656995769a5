// One shard of a multimap on the CPU: separate chaining, with one pooled node for each key. A
// single value is stored inline in its node. Several are stored in a run: a contiguous array whose
// capacity doubles when it is full.
#pragma once

#include <span>
#include <vector>

#include "algorithms/hash/cpu/shards.h"
#include "runtime/cpu/host_pages.h"

namespace lockstep::hashing {

template <class KeyType, class ValueType>
class alignas(128) ChainedShard {
 public:
  using Key = KeyType;
  using Value = ValueType;

  ChainedShard(std::size_t expected_size, u32 shards);
  // The shards of a table that expects so many entries in all.
  static std::vector<ChainedShard> make_all(std::size_t expected_size, u32 count);

  std::size_t size() const { return size_; }
  std::size_t memory_bytes() const { return buckets_.size() + nodes_.size() + runs_.size(); }

  // If `values` is null, each item's value is its index.
  void insert(ShardItems& batch, const Key* keys, const Value* values);
  void erase(ShardItems& batch, const Key* keys);
  // Removes the last value of a key, if it has any, without allocating.
  void remove_newest(Key key, u32 hash);
  // Writes every entry, with each key's values adjacent and in insertion order.
  void copy_out(Key* keys, Value* values) const;

  // Looks up at most `kBlockItems` keys, and returns the sum of their counts. `places`, unless
  // null, gets a key's value if it has one, or the address of its run if it has several. Addresses
  // are valid until the shard changes.
  static u64 find(std::span<const ChainedShard> shards, std::span<const Key> keys, u32* counts,
                  u64* places);

 private:
  // Node 0 is a sentinel: it ends every chain, and its count of zero is the result for a missing
  // key.
  struct Node {
    Key key;
    u32 next;
    u32 count;
    Value value_or_run;  // If count > 1, half the run's offset in `runs_`.
  };
  class Search;

  u32* buckets() const { return buckets_.data<u32>(); }
  Node* nodes() const { return nodes_.data<Node>(); }
  u32 bucket_of(u32 hash) const { return kernels::home_of(hash, bucket_count_); }
  Value* run_of(const Node& node) const { return runs_.data<Value>() + 2 * u64{node.value_or_run}; }

  void search_batch(ShardItems& batch, const Key* keys, Search& search) const;
  void add_node(u32 bucket, Key key, Value value);
  void remove_node(u32 bucket, u32 link);
  void append(Node& node, Value value);
  void resize_nodes(std::size_t capacity);
  void repack_runs(std::size_t more_values);

  runtime::HostPages buckets_;
  runtime::HostPages nodes_;
  runtime::HostPages runs_;
  std::size_t expected_size_;
  u32 shards_;
  u32 seed_ = key_seed();
  u32 bucket_count_ = 0;
  u32 first_free_node_ = 0;
  std::size_t nodes_used_ = 1;
  std::size_t key_count_ = 0;
  std::size_t run_values_used_ = 0;
  std::size_t size_ = 0;
};

}  // namespace lockstep::hashing
