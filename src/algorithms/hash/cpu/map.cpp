// HashMap and HashSet on the CPU.
#include "algorithms/hash/cpu/probing.h"
#include "algorithms/hash/cpu/table.h"
#include "algorithms/scan/cpu/scan.h"

namespace lockstep::hashing {
namespace {

using runtime::Recorder;
using runtime::Region;

// `fits` checks this many keys at a time, which bounds its memory and lets it stop early.
constexpr std::size_t kCheckedKeysPerRound = std::size_t{1} << 18;

template <class Key, class Value>
class CpuMap final : public CpuTable<Map, ProbedShard<Line<Key, Value>>> {
  using Shard = ProbedShard<Line<Key, Value>>;
  using Loops = ProbingLoops<Line<Key, Value>>;

 public:
  using CpuTable<Map, Shard>::CpuTable;

  void record_update(Recorder& recorder, Items items, kernels::UpdateRule rule) override {
    recorder.cpu_step([this, items, rule] {
      const std::span<const Key> keys = keys_of<Key>(items);
      if (!fits(keys)) throw_table_full();
      update(keys, host_or_null<const Value>(items.values), rule);
    });
  }

  void record_find(Recorder& recorder, Items items, Region values, Region found) const override {
    recorder.cpu_step([this, items, values, found] {
      find(keys_of<Key>(items), host_or_null<Value>(values), found.host<u8>());
    });
  }

  void record_erase(Recorder& recorder, Items items) override {
    recorder.cpu_step([this, items] {
      const std::span<const Key> keys = keys_of<Key>(items);
      apply_by_shard(keys, this->shards_, [&](Shard& shard, ShardItems& batch) {
        loops_.erase(shard, batch, keys.data());
      });
    });
  }

  void update(std::span<const Key> keys, const Value* values, kernels::UpdateRule rule) {
    apply_by_shard(keys, this->shards_, [&](Shard& shard, ShardItems& batch) {
      shard.reserve_more(batch.count);
      loops_.update(shard, batch, keys.data(), values, rule);
    });
  }

 private:
  void find(std::span<const Key> keys, Value* values, u8* found) const {
    for_each_block(keys.size(), [&](std::size_t first, std::size_t count) {
      loops_.find(this->shards_, keys.subspan(first, count),
                  values != nullptr ? values + first : nullptr, found + first);
    });
  }

  // Whether the table stays within its limit. Near the limit, that takes counting the distinct new
  // keys.
  bool fits(std::span<const Key> keys) const {
    const std::size_t room = this->spec().limit - this->size();
    if (keys.size() <= room) return true;

    CpuMap<Key, NoValue> new_keys(this->context(), {{sizeof(Key), 0, false}, 0, kMaxCount});
    std::vector<u8> flags(std::min(keys.size(), kCheckedKeysPerRound));
    std::vector<Key> missing(flags.size());
    while (!keys.empty() && new_keys.size() <= room) {
      const std::span<const Key> round = keys.first(std::min(keys.size(), flags.size()));
      find(round, nullptr, flags.data());
      for (u8& flag : flags) flag ^= 1;
      const std::size_t count = scanning::cpu_select({round.data(), round.size(), sizeof(Key)},
                                                     flags.data(), missing.data(), missing.size());
      new_keys.update({missing.data(), count}, nullptr, {kernels::kKeepsFirst, 0});
      keys = keys.subspan(round.size());
    }
    return new_keys.size() <= room;
  }

  const Loops loops_ = std::get<Loops>(probing_loops());
};

template <class Key>
std::shared_ptr<Map> make_map_for_key(runtime::Context& cpu, TableSpec spec) {
  if (spec.shape.value_bytes == 0) return std::make_shared<CpuMap<Key, NoValue>>(cpu, spec);
  if (spec.shape.value_bytes == sizeof(u32)) return std::make_shared<CpuMap<Key, u32>>(cpu, spec);
  return std::make_shared<CpuMap<Key, u64>>(cpu, spec);
}

}  // namespace

std::shared_ptr<Map> make_cpu_map(runtime::Context& cpu, TableSpec spec) {
  return spec.shape.key_bytes == sizeof(u32) ? make_map_for_key<u32>(cpu, spec)
                                             : make_map_for_key<u64>(cpu, spec);
}

}  // namespace lockstep::hashing
