// HashMultimap on the CPU.
#include "algorithms/hash/cpu/matches.h"
#include "algorithms/hash/cpu/table.h"

namespace lockstep::hashing {
namespace {

using runtime::Recorder;
using runtime::Region;

template <class Key, class Value>
class CpuMultimap final : public CpuTable<Multimap, ChainedShard<Key, Value>> {
  using Shard = ChainedShard<Key, Value>;

 public:
  using CpuTable<Multimap, Shard>::CpuTable;

  void record_insert(Recorder& recorder, Items items) override {
    recorder.cpu_step([this, items] {
      const std::span<const Key> keys = keys_of<Key>(items);
      if (this->size() + keys.size() > this->spec().limit) throw_table_full();
      insert({keys.data(), host_or_null<const Value>(items.values), keys.size()});
    });
  }

  void record_erase(Recorder& recorder, Items items) override {
    recorder.cpu_step([this, items] { this->erase_by_shard(items, std::mem_fn(&Shard::erase)); });
  }

  void record_count(Recorder& recorder, Items items, Region counts) const override {
    recorder.cpu_step([this, items, counts] {
      find_in_chains(this->shards_, keys_of<Key>(items), counts.host<u32>(), nullptr);
    });
  }

  void record_match(Recorder& recorder, Items items, Matches matches) const override {
    recorder.cpu_step(
        [this, items, matches] { match_in_chains(this->shards_, keys_of<Key>(items), matches); });
  }

  void record_gather(Recorder& recorder, Matches matches, std::size_t /*capacity*/, Region values,
                     Region owners) const override {
    recorder.cpu_step([=] {
      gather_from_chains<Value>(matches, values.host<Value>(), host_or_null<u32>(owners));
    });
  }

 private:
  // If memory runs out, each shard has taken some first part of its rows, which is taken back.
  void insert(Rows<Key, Value> rows) {
    std::vector<Shard>& shards = this->shards_;
    std::array<std::size_t, kMaxShards> old_sizes;
    std::ranges::transform(shards, old_sizes.begin(), &Shard::size);
    try {
      Partitioner<Key, Value>(this->context(), shards.size(), rows.count, MissingValues::Indices)
          .run(rows, [&](u32 shard, ShardItems& batch, const Key* keys, const Value* values) {
            shards[shard].insert(batch, keys, values);
            return true;
          });
    } catch (...) {
      for (const Key key : std::span(rows.keys, rows.count)) {
        const ShardedHash split =
            split_hash(kernels::hash_key(key, key_seed()), u32(shards.size()));
        Shard& shard = shards[split.shard];
        if (shard.size() > old_sizes[split.shard]) shard.remove_newest(key, split.hash);
      }
      throw;
    }
  }
};

template <class Key>
std::shared_ptr<Multimap> make_multimap_for_key(runtime::Context& cpu, TableSpec spec) {
  if (spec.shape.value_bytes == sizeof(u32)) {
    return std::make_shared<CpuMultimap<Key, u32>>(cpu, spec);
  }
  return std::make_shared<CpuMultimap<Key, u64>>(cpu, spec);
}

}  // namespace

std::shared_ptr<Multimap> make_cpu_multimap(runtime::Context& cpu, TableSpec spec) {
  return spec.shape.key_bytes == sizeof(u32) ? make_multimap_for_key<u32>(cpu, spec)
                                             : make_multimap_for_key<u64>(cpu, spec);
}

}  // namespace lockstep::hashing
