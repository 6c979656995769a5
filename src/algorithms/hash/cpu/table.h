// The base of the CPU's map and multimap: it owns the shards, and sums and exports them.
#pragma once

#include <vector>

#include "algorithms/hash/cpu/partition.h"
#include "algorithms/hash/table.h"
#include "algorithms/sort/cpu/sort.h"

namespace lockstep::hashing {

template <class Key>
std::span<const Key> keys_of(Items items) {
  return {items.keys.host<const Key>(), runtime::read_count(items.count)};
}

template <class Shard>
std::vector<Shard> make_shards(const runtime::Context& cpu, std::size_t expected_size) {
  return Shard::make_all(expected_size, std::min(cpu.host_threads(), kMaxShards));
}

template <class Interface, class Shard>
class CpuTable : public Interface {
 public:
  CpuTable(runtime::Context& cpu, TableSpec spec)
      : Interface(cpu, spec), shards_(make_shards<Shard>(cpu, spec.expected_size)) {}

  std::size_t size() const override { return sum_of(&Shard::size, shards_.size()); }
  std::size_t memory_bytes() const override { return sum_of(&Shard::memory_bytes, shards_.size()); }

  void record_export(runtime::Recorder& recorder, ExportTarget target) const override {
    recorder.cpu_step([this, target] {
      report_count("entries", size(), target.count, target.capacity);
      auto* const keys = target.keys.host<typename Shard::Key>();
      auto* const values = host_or_null<typename Shard::Value>(target.values);
      for_each_task(shards_.size(), size(), [&](u32 shard) {
        const std::size_t first = sum_of(&Shard::size, shard);
        shards_[shard].copy_out(keys + first, values != nullptr ? values + first : nullptr);
      });
      sorting::cpu_sort({sort_by_key(this->shape()), keys, values, size(), {}}, this->context());
    });
  }

 protected:
  // Calls `erase(shard, batch, keys)` until each shard has had all its keys.
  template <class Erase>
  void erase_by_shard(Items items, Erase erase) {
    using Key = typename Shard::Key;
    const std::span<const Key> all = keys_of<Key>(items);
    Partitioner<Key, u32>(this->context(), shards_.size(), all.size())
        .run({all.data(), nullptr, all.size()},
             [&](u32 shard, ShardItems& batch, const Key* keys, const u32* /*values*/) {
               erase(shards_[shard], batch, keys);
               return true;
             });
  }

  std::vector<Shard> shards_;

 private:
  std::size_t sum_of(std::size_t (Shard::*measure)() const, std::size_t shard_count) const {
    std::size_t sum = 0;
    for (const Shard& shard : std::span(shards_).first(shard_count)) sum += (shard.*measure)();
    return sum;
  }
};

}  // namespace lockstep::hashing
