#include "algorithms/hash/cpu/chains.h"

#include <array>
#include <bit>
#include <tuple>
#include <utility>

namespace lockstep::hashing {
namespace {

constexpr std::size_t kBucketsPerNode = 2;
constexpr std::size_t kRunLookAhead = 16;
// A node stores half its run's offset, in 32 bits.
constexpr std::size_t kMaxRunValues = std::size_t{2} << 32;

}  // namespace

// Walks the chains of many keys one link a round, so that their cache misses overlap. Afterwards
// `node(i)` is the node of key i, or the sentinel.
template <class Key, class Value>
class ChainedShard<Key, Value>::Search {
 public:
  // `start(i)` gives the pool and bucket of the i-th key, and `key(i)` the key.
  template <class Start, class KeyAt>
  void run(std::size_t count, Start start, KeyAt key) {
    std::array<const u32*, ShardItems::kCapacity> buckets;
    for (std::size_t i = 0; i < count; ++i) std::tie(pools[i], buckets[i]) = start(i);

    std::array<u32, ShardItems::kCapacity> active;
    std::size_t active_count = 0;
    for_each_prefetched(
        count, [&](std::size_t i) { return buckets[i]; },
        [&](std::size_t i) {
          const u32 first = links[i] = *buckets[i];
          active[active_count] = static_cast<u32>(i);
          active_count += first != 0;
        });

    while (active_count != 0) {
      for_each_prefetched(
          std::exchange(active_count, 0), [&](std::size_t w) { return &node(active[w]); },
          [&](std::size_t w) {
            const u32 i = active[w];
            const Node reached = node(i);
            const u32 differs = reached.key != key(i);
            links[i] ^= (links[i] ^ reached.next) & (0 - differs);
            active[active_count] = i;
            active_count += differs & (reached.next != 0);
          });
    }
  }

  Node& node(std::size_t i) const { return pools[i][links[i]]; }

  std::array<Node*, ShardItems::kCapacity> pools;
  std::array<u32, ShardItems::kCapacity> links;
};

template <class Key, class Value>
ChainedShard<Key, Value>::ChainedShard(std::size_t expected_size, u32 shards)
    : expected_size_(expected_size), shards_(shards) {
  // The slack covers uneven shards, and `insert` reserving for a whole block of new keys.
  resize_nodes(expected_size + expected_size / 64 + std::min(expected_size, ShardItems::kCapacity));
}

template <class Key, class Value>
auto ChainedShard<Key, Value>::make_all(std::size_t expected_size, u32 count)
    -> std::vector<ChainedShard> {
  std::vector<ChainedShard> shards;
  shards.reserve(count);
  for (u32 i = 0; i < count; ++i) shards.emplace_back(expected_size / count, count);
  return shards;
}

// Replaces the batch's hashes with bucket indices, and looks its keys up.
template <class Key, class Value>
void ChainedShard<Key, Value>::search_batch(ShardItems& batch, const Key* keys,
                                            Search& search) const {
  for (u32& hash : std::span(batch.hashes.data(), batch.count)) hash = bucket_of(hash);
  search.run(
      batch.count,
      [&batch, pool = nodes(), first = buckets()](std::size_t i) {
        return std::pair(pool, first + batch.hashes[i]);
      },
      [&batch, keys](std::size_t i) { return keys[batch.items[i]]; });
}

template <class Key, class Value>
void ChainedShard<Key, Value>::insert(ShardItems& batch, const Key* keys, const Value* values) {
  const std::size_t most_keys = key_count_ + batch.count;
  if (most_keys >= nodes_.size() / sizeof(Node)) resize_nodes(std::max(most_keys, 2 * key_count_));

  std::array<u32, ShardItems::kCapacity> firsts;
  Search search;
  search_batch(batch, keys, search);
  for (std::size_t i = 0; i < batch.count; ++i) firsts[i] = buckets()[batch.hashes[i]];

  for (std::size_t i = 0; i < batch.count; ++i) {
    if (i + kRunLookAhead < batch.count) {
      const Node& later = search.node(i + kRunLookAhead);
      if (later.count > 1) __builtin_prefetch(run_of(later) + later.count);
    }
    const u32 item = batch.items[i];
    const Value value = values != nullptr ? values[item] : item;
    u32 link = search.links[i];
    // The search ran before this block was inserted, so check the nodes added to the chain since.
    for (u32 added = buckets()[batch.hashes[i]]; added != firsts[i] && link == 0;
         added = nodes()[added].next) {
      if (nodes()[added].key == keys[item]) link = added;
    }
    if (link != 0) {
      append(nodes()[link], value);
    } else {
      add_node(batch.hashes[i], keys[item], value);
    }
    ++size_;
  }
}

template <class Key, class Value>
void ChainedShard<Key, Value>::add_node(u32 bucket, Key key, Value value) {
  const u32 link = first_free_node_ != 0
                       ? std::exchange(first_free_node_, nodes()[first_free_node_].next)
                       : static_cast<u32>(nodes_used_++);
  nodes()[link] = {key, std::exchange(buckets()[bucket], link), 1, value};
  ++key_count_;
}

template <class Key, class Value>
void ChainedShard<Key, Value>::append(Node& node, Value value) {
  // A run's capacity is a power of two, so at such a count it is full.
  if ((node.count & (node.count - 1)) == 0) {
    const std::size_t doubled = 2 * std::size_t{node.count};
    if (run_values_used_ + doubled > runs_.size() / sizeof(Value)) repack_runs(doubled);
    Value* const run = runs_.data<Value>() + run_values_used_;
    if (node.count == 1) {
      run[0] = node.value_or_run;
    } else {
      std::copy_n(run_of(node), node.count, run);
    }
    node.value_or_run = static_cast<Value>(run_values_used_ / 2);
    run_values_used_ += doubled;
  }
  run_of(node)[node.count++] = value;
}

template <class Key, class Value>
void ChainedShard<Key, Value>::erase(ShardItems& batch, const Key* keys) {
  Search search;
  search_batch(batch, keys, search);
  for (std::size_t i = 0; i < batch.count; ++i) {
    if (search.node(i).count != 0) remove_node(batch.hashes[i], search.links[i]);
  }
}

template <class Key, class Value>
void ChainedShard<Key, Value>::remove_node(u32 bucket, u32 link) {
  Node& node = nodes()[link];
  u32* incoming = &buckets()[bucket];
  while (*incoming != link) incoming = &nodes()[*incoming].next;
  *incoming = std::exchange(node.next, std::exchange(first_free_node_, link));
  size_ -= std::exchange(node.count, 0);
  --key_count_;
}

template <class Key, class Value>
void ChainedShard<Key, Value>::remove_newest(Key key, u32 hash) {
  u32 link = buckets()[bucket_of(hash)];
  while (link != 0 && nodes()[link].key != key) link = nodes()[link].next;
  if (link == 0) return;
  Node& node = nodes()[link];
  if (node.count == 1) return remove_node(bucket_of(hash), link);
  if (--node.count == 1) node.value_or_run = run_of(node)[0];
  --size_;
}

template <class Key, class Value>
void ChainedShard<Key, Value>::resize_nodes(std::size_t capacity) {
  const auto bucket_count = static_cast<u32>(kBucketsPerNode * capacity + 1);
  runtime::HostPages fresh_buckets(std::size_t{bucket_count} * sizeof(u32));
  runtime::HostPages old_nodes((capacity + 1) * sizeof(Node));
  std::swap(nodes_, old_nodes);
  buckets_ = std::move(fresh_buckets);
  bucket_count_ = bucket_count;
  first_free_node_ = 0;
  if (std::exchange(key_count_, 0) == 0) {
    nodes_used_ = 1;
    return;
  }

  const std::span old(old_nodes.data<const Node>(), std::exchange(nodes_used_, 1));
  const auto bucket_for = [&](const Node& node) {
    return bucket_of(split_hash(kernels::hash_key(node.key, seed_), shards_).hash);
  };
  for_each_prefetched(
      old.size(), [&](std::size_t i) { return &buckets()[bucket_for(old[i])]; },
      [&](std::size_t i) {
        if (old[i].count == 0) return;
        add_node(bucket_for(old[i]), old[i].key, old[i].value_or_run);
        nodes()[nodes_used_ - 1].count = old[i].count;
      });
}

// Compacts the runs into new memory, dropping those that were outgrown or erased. The extra
// capacity amortizes the cost.
template <class Key, class Value>
void ChainedShard<Key, Value>::repack_runs(std::size_t more_values) {
  const std::span all(nodes(), nodes_used_);
  std::size_t needed = more_values;
  for (const Node& node : all) needed += node.count > 1 ? std::bit_ceil(node.count) : 0;
  const std::size_t capacity =
      std::min(2 * std::max(needed, expected_size_) + nodes_used_, kMaxRunValues);
  runtime::HostPages packed(capacity * sizeof(Value));

  run_values_used_ = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i + kRunLookAhead < all.size() && all[i + kRunLookAhead].count > 1) {
      __builtin_prefetch(run_of(all[i + kRunLookAhead]));
    }
    Node& node = all[i];
    if (node.count <= 1) continue;
    std::copy_n(run_of(node), node.count, packed.data<Value>() + run_values_used_);
    node.value_or_run = static_cast<Value>(run_values_used_ / 2);
    run_values_used_ += std::bit_ceil(node.count);
  }
  runs_ = std::move(packed);
}

template <class Key, class Value>
void ChainedShard<Key, Value>::copy_out(Key* keys, Value* values) const {
  for (const Node& node : std::span(nodes(), nodes_used_)) {
    keys = std::fill_n(keys, node.count, node.key);
    values = std::copy_n(node.count > 1 ? run_of(node) : &node.value_or_run, node.count, values);
  }
}

template <class Key, class Value>
u64 ChainedShard<Key, Value>::find(std::span<const ChainedShard> shards, std::span<const Key> keys,
                                   u32* counts, u64* places) {
  std::array<u32, kBlockItems> hashes;
  hash_keys(keys, hashes.data());
  const auto split = [&](std::size_t i) {
    return split_hash(hashes[i], static_cast<u32>(shards.size()));
  };
  Search search;
  search.run(
      keys.size(),
      [&](std::size_t i) {
        const ChainedShard& shard = shards[split(i).shard];
        return std::pair(shard.nodes(), shard.buckets() + shard.bucket_of(split(i).hash));
      },
      [keys](std::size_t i) { return keys[i]; });

  u64 total = 0;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Node& node = search.node(i);
    total += counts[i] = node.count;
    if (places == nullptr) continue;
    places[i] = node.count > 1 ? reinterpret_cast<u64>(shards[split(i).shard].run_of(node))
                               : node.value_or_run;
  }
  return total;
}

template class ChainedShard<u32, u32>;
template class ChainedShard<u32, u64>;
template class ChainedShard<u64, u32>;
template class ChainedShard<u64, u64>;

}  // namespace lockstep::hashing
