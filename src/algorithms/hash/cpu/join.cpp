// The build side of a hash join on the CPU. Its keys are usually distinct, and then a map finds
// each with one cache miss, where chaining takes two or more. So it builds a map, and falls back to
// chaining at the first duplicate key.
#include <numeric>

#include "algorithms/hash/cpu/matches.h"
#include "algorithms/hash/cpu/probing.h"
#include "algorithms/hash/cpu/table.h"
#include "runtime/cpu/parallel.h"

namespace lockstep::hashing {
namespace {

using runtime::Recorder;
using runtime::Region;

// The layout of the `Matches` scratch when each key has at most one match: an index and a flag for
// each key, and an output offset for each block.
struct SingleMatches {
  explicit SingleMatches(Matches matches)
      : indices(matches.places.host<u32>()),
        found(reinterpret_cast<u8*>(indices + matches.key_count)),
        blocks((matches.key_count + kBlockItems - 1) / kBlockItems),
        block_offsets(matches.offsets.host<u32>()) {}

  template <class Work>
  void for_each_whole_block(Work work) const {
    runtime::parallel_for_ranges(blocks, kMinParallelItems / kBlockItems,
                                 [&](std::size_t begin, std::size_t end) {
                                   for (std::size_t block = begin; block < end; ++block)
                                     work(block);
                                 });
  }

  u32* indices;
  u8* found;
  std::size_t blocks;
  u32* block_offsets;  // One more than there are blocks.
};

template <class Index>
void gather_singles(const SingleMatches& singles, Index* right, Index* left) {
  singles.for_each_whole_block([&](std::size_t block) {
    const u32* const indices = singles.indices;
    const u8* const found = singles.found;
    const u32 end = singles.block_offsets[block + 1];
    auto key = static_cast<u32>(block * kBlockItems);
    // Branchless compaction: every key writes, but only a match advances the position.
    for (u32 position = singles.block_offsets[block]; position < end; position += found[key++]) {
      right[position] = indices[key];
      left[position] = key;
    }
  });
}

template <class Key>
class JoinTable final : public Matcher {
  using MapShard = ProbedShard<Line<Key, u32>>;
  using Chains = ChainedShard<Key, u32>;
  using Loops = ProbingLoops<Line<Key, u32>>;

 public:
  explicit JoinTable(std::size_t index_bytes) : index_bytes_(index_bytes) {}

  void build(std::span<const Key> keys, runtime::Context& cpu) {
    if (build_map(keys, cpu)) return;
    map_.clear();
    chains_ = make_shards<Chains>(cpu, keys.size());
    insert_into_chains(cpu, chains_, {keys.data(), nullptr, keys.size()});
  }

  void record_match(Recorder& recorder, Items items, Matches matches) const override {
    recorder.cpu_step([this, items, matches] {
      if (map_.empty()) return match_in_chains(chains_, keys_of<Key>(items), matches);
      *matches.total.host<u32>() = match_in_map(keys_of<Key>(items), SingleMatches(matches));
    });
  }

  void record_gather(Recorder& recorder, Matches matches, std::size_t /*capacity*/, Region values,
                     Region owners) const override {
    recorder.cpu_step([this, matches, values, owners] {
      if (index_bytes_ == sizeof(u32)) {
        gather(matches, values.host<u32>(), owners.host<u32>());
      } else {
        gather(matches, values.host<i64>(), owners.host<i64>());
      }
    });
  }

 private:
  // Returns false if a key repeats.
  bool build_map(std::span<const Key> keys, runtime::Context& cpu) {
    map_ = make_shards<MapShard>(cpu, keys.size());
    std::atomic<bool> distinct = true;
    Partitioner<Key, u32>(cpu, map_.size(), keys.size(), MissingValues::Indices)
        .run({keys.data(), nullptr, keys.size()},
             [&](u32 shard, ShardItems& batch, const Key* own_keys, const u32* indices) {
               if (!add_distinct(map_[shard], batch, own_keys, indices)) distinct = false;
               return distinct.load();
             });
    return distinct;
  }

  // Returns false if a key repeats. If `indices` is null, the batch's items are the indices.
  bool add_distinct(MapShard& shard, ShardItems& batch, const Key* keys, const u32* indices) const {
    // Gathering the batch's keys spares an array of all indices.
    std::array<Key, ShardItems::kCapacity> gathered_keys;
    std::array<u32, ShardItems::kCapacity> items;
    if (indices == nullptr) {
      items = batch.items;
      for (std::size_t i = 0; i < batch.count; ++i) gathered_keys[i] = keys[items[i]];
      std::iota(batch.items.begin(), batch.items.begin() + batch.count, 0);
      keys = gathered_keys.data();
      indices = items.data();
    }
    const std::size_t size_if_distinct = shard.size() + batch.count;
    shard.reserve_more(batch.count);
    loops_.update(shard, batch, keys, indices, {kernels::kKeepsFirst, 0});
    return shard.size() == size_if_distinct;
  }

  u32 match_in_map(std::span<const Key> keys, const SingleMatches& singles) const {
    singles.for_each_whole_block([&](std::size_t block) {
      const std::size_t first = std::min(block * kBlockItems, keys.size());
      const std::size_t count = std::min(kBlockItems, keys.size() - first);
      u8* const found = singles.found + first;
      loops_.find(map_, keys.subspan(first, count), singles.indices + first, found);
      singles.block_offsets[block + 1] = std::accumulate(found, found + count, u32{0});
    });
    const std::span offsets(singles.block_offsets, singles.blocks + 1);
    offsets.front() = 0;
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    return offsets.back();
  }

  template <class Index>
  void gather(Matches matches, Index* right, Index* left) const {
    if (map_.empty()) return gather_from_chains<u32>(matches, right, left);
    gather_singles(SingleMatches(matches), right, left);
  }

  std::size_t index_bytes_;
  std::vector<MapShard> map_;  // One of these two has no shards.
  std::vector<Chains> chains_;
  const Loops loops_ = std::get<Loops>(probing_loops());
};

template <class Key>
std::shared_ptr<const Matcher> record_for_key(Recorder& recorder, Items items,
                                              std::size_t index_bytes) {
  const auto table = std::make_shared<JoinTable<Key>>(index_bytes);
  recorder.keep_alive(table);
  recorder.cpu_step([table = table.get(), items, &cpu = recorder.context()] {
    table->build(keys_of<Key>(items), cpu);
  });
  return table;
}

}  // namespace

std::shared_ptr<const Matcher> record_cpu_join_table(Recorder& recorder, Items items,
                                                     std::size_t key_bytes,
                                                     std::size_t index_bytes) {
  return key_bytes == sizeof(u32) ? record_for_key<u32>(recorder, items, index_bytes)
                                  : record_for_key<u64>(recorder, items, index_bytes);
}

}  // namespace lockstep::hashing
