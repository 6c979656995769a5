// HashMultimap on the CPU.
#include <atomic>

#include "algorithms/hash/cpu_chains.h"
#include "algorithms/hash/cpu_table.h"
#include "algorithms/scan/cpu_scan.h"

namespace lockstep::hashing {
namespace {

using runtime::Recorder;
using runtime::Region;

constexpr std::size_t kValuesPerTask = std::size_t{1} << 15;
constexpr std::size_t kRunLookAhead = 16;

// Writes the results from `position` up to `end`, wherever those fall among the keys.
template <class Value>
void gather(Matches matches, u32 position, u32 end, Value* values, u32* owners) {
  const u32* const offsets = matches.offsets.host<u32>();
  const u64* const places = matches.places.host<u64>();
  const auto count_of = [&](std::size_t key) { return offsets[key + 1] - offsets[key]; };
  auto key = static_cast<u32>(std::upper_bound(offsets, offsets + matches.key_count, position) -
                              offsets - 1);
  for (; position < end; position = offsets[++key]) {
    if (const std::size_t later = key + kRunLookAhead; later < matches.key_count) {
      __builtin_prefetch(count_of(later) > 1 ? reinterpret_cast<void*>(places[later]) : values);
    }
    if (count_of(key) <= 1) {
      // Without a branch: what a missing key writes, the next that is found overwrites.
      values[position] = static_cast<Value>(places[key]);
      if (owners != nullptr) owners[position] = key;
      continue;
    }
    const u32 count = std::min(offsets[key + 1], end) - position;
    std::copy_n(reinterpret_cast<const Value*>(places[key]) + (position - offsets[key]), count,
                values + position);
    if (owners != nullptr) std::fill_n(owners + position, count, key);
  }
}

template <class Key, class Value>
class CpuMultimap final : public CpuTable<Multimap, ChainedShard<Key, Value>> {
  using Shard = ChainedShard<Key, Value>;

 public:
  using CpuTable<Multimap, Shard>::CpuTable;

  void record_insert(Recorder& recorder, Items items) override {
    recorder.cpu_step([this, items] {
      const std::span<const Key> keys = keys_of<Key>(items);
      if (this->size() + keys.size() > this->spec().limit) throw_table_full();
      apply_by_shard(keys, this->shards_, [&](Shard& shard, Picked& picked) {
        shard.insert(picked, keys.data(), host_or_null<const Value>(items.values));
      });
    });
  }

  void record_erase(Recorder& recorder, Items items) override {
    recorder.cpu_step([this, items] {
      const std::span<const Key> keys = keys_of<Key>(items);
      apply_by_shard(keys, this->shards_,
                     [&](Shard& shard, Picked& picked) { shard.erase(picked, keys.data()); });
    });
  }

  void record_count(Recorder& recorder, Items items, Region counts) const override {
    recorder.cpu_step(
        [this, items, counts] { find(keys_of<Key>(items), counts.host<u32>(), nullptr); });
  }

  void record_match(Recorder& recorder, Items items, Matches matches) const override {
    recorder.cpu_step([this, items, matches] {
      const std::span<const Key> keys = keys_of<Key>(items);
      const std::span offsets(matches.offsets.host<u32>(), matches.key_count + 1);
      const u64 total = find(keys, offsets.data(), matches.places.host<u64>());
      std::ranges::fill(offsets.subspan(keys.size()), 0);
      scanning::cpu_scan({offsets.data(), offsets.size(), sizeof(u32)}, {}, offsets.data());
      *matches.total.host<u32>() = static_cast<u32>(std::min<u64>(total, ~u32{0}));
    });
  }

  // Split by results, so that a key with a million values is spread over the threads.
  void record_gather(Recorder& recorder, Matches matches, std::size_t /*capacity*/, Region values,
                     Region owners) const override {
    recorder.cpu_step([=] {
      tbb::parallel_for(tbb::blocked_range<u32>(0, *matches.total.host<u32>(), kValuesPerTask),
                        [&](const tbb::blocked_range<u32>& range) {
                          gather(matches, range.begin(), range.end(), values.host<Value>(),
                                 host_or_null<u32>(owners));
                        });
    });
  }

 private:
  u64 find(std::span<const Key> keys, u32* counts, u64* places) const {
    std::atomic<u64> total = 0;
    for_each_block(keys.size(), [&](std::size_t first, std::size_t count) {
      total += Shard::find(this->shards_, keys.subspan(first, count), counts + first,
                           places != nullptr ? places + first : nullptr);
    });
    return total;
  }
};

template <class Key>
std::shared_ptr<Multimap> make_for_key(runtime::Context& cpu, TableSpec spec) {
  if (spec.shape.value_bytes == sizeof(u32)) {
    return std::make_shared<CpuMultimap<Key, u32>>(cpu, spec);
  }
  return std::make_shared<CpuMultimap<Key, u64>>(cpu, spec);
}

}  // namespace

std::shared_ptr<Multimap> make_cpu_multimap(runtime::Context& cpu, TableSpec spec) {
  return spec.shape.key_bytes == sizeof(u32) ? make_for_key<u32>(cpu, spec)
                                             : make_for_key<u64>(cpu, spec);
}

}  // namespace lockstep::hashing
