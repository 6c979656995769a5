// Finding keys in chained shards and gathering their values, for the multimap.
#pragma once

#include <atomic>
#include <vector>

#include "algorithms/hash/cpu/chains.h"
#include "algorithms/hash/table.h"
#include "algorithms/scan/cpu/scan.h"
#include "runtime/cpu/parallel.h"

namespace lockstep::hashing {

// Returns the sum of the counts. `places` may be null.
template <class Shard>
u64 find_in_chains(const std::vector<Shard>& shards, std::span<const typename Shard::Key> keys,
                   u32* counts, u64* places) {
  std::atomic<u64> total = 0;
  for_each_block(keys.size(), [&](std::size_t first, std::size_t count) {
    total += Shard::find(shards, keys.subspan(first, count), counts + first,
                         places != nullptr ? places + first : nullptr);
  });
  return total;
}

template <class Shard>
void match_in_chains(const std::vector<Shard>& shards, std::span<const typename Shard::Key> keys,
                     Matches matches) {
  const std::span offsets(matches.offsets.host<u32>(), matches.key_count + 1);
  const u64 total = find_in_chains(shards, keys, offsets.data(), matches.places.host<u64>());
  std::ranges::fill(offsets.subspan(keys.size()), 0);
  scanning::cpu_scan({offsets.data(), offsets.size(), sizeof(u32)}, {}, offsets.data());
  *matches.total.host<u32>() = static_cast<u32>(std::min<u64>(total, ~u32{0}));
}

// Writes the output range [position, end), which may start or end inside one key's values.
template <class Value>
void gather_range(Matches matches, u32 position, u32 end, Value* values, u32* owners) {
  constexpr std::size_t kKeysAhead = 16;
  const u32* const offsets = matches.offsets.host<u32>();
  const u64* const places = matches.places.host<u64>();
  const auto count_of = [&](std::size_t key) { return offsets[key + 1] - offsets[key]; };
  auto key = static_cast<u32>(std::upper_bound(offsets, offsets + matches.key_count, position) -
                              offsets - 1);
  for (; position < end; position = offsets[++key]) {
    if (const std::size_t later = key + kKeysAhead; later < matches.key_count) {
      __builtin_prefetch(count_of(later) > 1 ? reinterpret_cast<void*>(places[later]) : values);
    }
    if (count_of(key) <= 1) {
      // A missing key writes too, which avoids a branch; the next match overwrites it.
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

// Tasks divide the output, not the keys, so that a key with a million values is spread over the
// threads.
template <class Value>
void gather_from_chains(Matches matches, Value* values, u32* owners) {
  constexpr std::size_t kValuesPerTask = std::size_t{1} << 15;
  runtime::parallel_for_ranges(*matches.total.host<u32>(), kValuesPerTask,
                               [&](std::size_t begin, std::size_t end) {
                                 gather_range<Value>(matches, u32(begin), u32(end), values, owners);
                               });
}

}  // namespace lockstep::hashing
