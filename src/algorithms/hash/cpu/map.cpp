// HashMap and HashSet on the CPU.
#include "algorithms/hash/cpu/combine.h"
#include "algorithms/hash/cpu/probing.h"
#include "algorithms/hash/cpu/table.h"
#include "algorithms/scan/cpu/scan.h"

namespace lockstep::hashing {
namespace {

using runtime::Recorder;
using runtime::Region;

// `fits` checks this many keys at a time, which bounds its memory and lets it stop early.
constexpr std::size_t kCheckedKeysPerRound = std::size_t{1} << 18;
// Copying this much takes about as long as finding which shard a key belongs to.
constexpr std::size_t kCheaplyCopiedBytesPerKey = 4;

template <class Key, class Value>
class CpuMap final : public CpuTable<Map, ProbedShard<Line<Key, Value>>> {
  using Shard = ProbedShard<Line<Key, Value>>;
  using Loops = ProbingLoops<Line<Key, Value>>;
  // A set's rows pass through the code for 32-bit values.
  using Word = std::conditional_t<std::is_empty_v<Value>, u32, Value>;

 public:
  using CpuTable<Map, Shard>::CpuTable;

  void record_update(Recorder& recorder, Items items, kernels::UpdateRule rule) override {
    recorder.cpu_step([this, items, rule] {
      const std::span<const Key> keys = keys_of<Key>(items);
      if (!fits(keys)) throw_table_full();
      const std::size_t value_bytes = items.has_narrow_values ? sizeof(u32) : sizeof(Word);
      update_or_keep({keys, host_or_null<const void>(items.values), value_bytes, rule});
    });
  }

  void record_find(Recorder& recorder, Items items, Region values, Region found) const override {
    recorder.cpu_step([this, items, values, found] {
      find(keys_of<Key>(items), host_or_null<Value>(values), found.host<u8>());
    });
  }

  void record_erase(Recorder& recorder, Items items) override {
    recorder.cpu_step([this, items] { this->erase_by_shard(items, loops_.erase); });
  }

  void update(const Updates<Key>& updates) {
    Partitioner<Key, Word> partitioner(this->context(), this->shards_.size(), updates.keys.size());
    const typename Partitioner<Key, Word>::Apply apply = [&](u32 shard, ShardItems& batch,
                                                             const Key* keys, const Word* values) {
      this->shards_[shard].reserve_more(batch.count);
      loops_.update(this->shards_[shard], batch, keys, reinterpret_cast<const Value*>(values),
                    updates.rule);
      return true;
    };
    combine<Key, Word>(this->context(), updates,
                       [&](auto pieces) { partitioner.run(pieces, apply); });
  }

 private:
  // If memory runs out, the entries stay as they were. Either the shards grow before anything
  // changes, or they are copied, which costs in proportion to the call.
  void update_or_keep(const Updates<Key>& updates) {
    if (reserve_for(updates.keys)) return update(updates);
    std::vector<Shard>& shards = this->shards_;
    std::vector<std::optional<Shard>> copies(shards.size());
    for_each_task(shards.size(), this->size(),
                  [&](u32 shard) { copies[shard] = shards[shard].copy(); });
    try {
      update(updates);
    } catch (...) {
      for (std::size_t i = 0; i < shards.size(); ++i) {
        if (std::optional<Shard>& copy = copies[i]) shards[i] = std::move(*copy);
      }
      throw;
    }
  }

  // Makes room as if every key were new. It declines where a copy is next to free, and where the
  // room would more than double the table, since the keys may be repeats.
  bool reserve_for(std::span<const Key> keys) {
    std::vector<Shard>& shards = this->shards_;
    const auto takes_all = [&](const Shard& shard) { return shard.has_room_for(keys.size()); };
    if (std::ranges::all_of(shards, takes_all)) return true;
    if (this->size() == 0 || this->memory_bytes() <= kCheaplyCopiedBytesPerKey * keys.size()) {
      return false;
    }

    const auto counts = count_by_shard(keys, static_cast<u32>(shards.size()));
    bool has_room = true;
    for (std::size_t i = 0; i < shards.size(); ++i) has_room &= shards[i].has_room_for(counts[i]);
    if (has_room) return true;
    if (keys.size() > this->size()) return false;
    // Nearly full shards grow too, or each would do so in a later call while the other threads
    // idle.
    for_each_task(shards.size(), this->size(), [&](u32 index) {
      Shard& shard = shards[index];
      if (!shard.has_room_for(counts[index] + shard.size() / 16)) shard.grow_for(counts[index]);
    });
    return true;
  }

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
      new_keys.update({{missing.data(), count}, nullptr, 0, {kernels::kKeepsFirst, 0}});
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
