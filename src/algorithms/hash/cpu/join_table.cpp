#include "algorithms/hash/cpu/join_table.h"

#include <numeric>

#include "algorithms/hash/cpu/table.h"

namespace lockstep::hashing {
namespace {

constexpr std::size_t kRowsPerPiece = std::size_t{1} << 15;
constexpr std::size_t kKeysPerFilterWord = 2;
// So many lookups repay adding a key to the perfect hash, or to the filter.
constexpr std::size_t kLookupsPerPerfectKey = 256;
constexpr std::size_t kLookupsPerFilteredKey = 2;

}  // namespace

template <class Key>
JoinTable<Key>::JoinTable(std::span<const Key> keys, runtime::Context& cpu) : rows_(keys.size()) {
  const Rows<Key, u32> all{keys.data(), nullptr, keys.size()};
  if (build_map({&all, 1}, cpu)) return;
  map_.clear();
  build_lists(keys, cpu);
}

// Returns false if a key repeats.
template <class Key>
bool JoinTable<Key>::build_map(std::span<const Rows<Key, u32>> pieces, runtime::Context& cpu) {
  std::size_t count = 0;
  for (const Rows<Key, u32>& piece : pieces) count += piece.count;
  if (count < kMinParallelItems) {
    map_ = Shard::make_all(count, 1);
  } else {
    map_ = make_shards<Shard>(cpu, count);
  }
  std::atomic<bool> distinct = true;
  Partitioner<Key, u32>(cpu, map_.size(), count, MissingValues::Indices)
      .run(pieces, [&](u32 shard, ShardItems& batch, const Key* keys, const u32* places) {
        if (!add_distinct(map_[shard], batch, keys, places)) distinct = false;
        return distinct.load();
      });
  return distinct;
}

// Returns false if a key repeats. If `places` is null, the batch's items are the places.
template <class Key>
bool JoinTable<Key>::add_distinct(Shard& shard, ShardItems& batch, const Key* keys,
                                  const u32* places) const {
  // Gathering the batch's keys spares an array of all indices.
  std::array<Key, ShardItems::kCapacity> gathered_keys;
  std::array<u32, ShardItems::kCapacity> items;
  if (places == nullptr) {
    std::copy_n(batch.items.begin(), batch.count, items.begin());
    for (std::size_t i = 0; i < batch.count; ++i) gathered_keys[i] = keys[items[i]];
    std::iota(batch.items.begin(), batch.items.begin() + batch.count, 0);
    keys = gathered_keys.data();
    places = items.data();
  }
  const std::size_t size_if_distinct = shard.size() + batch.count;
  shard.reserve_more(batch.count);
  loops_.update(shard, batch, keys, places, {kernels::kKeepsFirst, 0});
  return shard.size() == size_if_distinct;
}

template <class Key>
void JoinTable<Key>::build_lists(std::span<const Key> keys, runtime::Context& cpu) {
  const std::size_t count = keys.size();
  lists_ = runtime::HostPages(RowLists::words_for(count) * sizeof(u32));
  const RowLists lists(lists_.data<u32>(), count);
  const runtime::Scratch scratch = cpu.scratch(count * (2 * sizeof(Key) + sizeof(u32)));
  Key* const sorted = scratch.region().host<Key>();
  Key* const distinct = sorted + count;
  u32* const places = reinterpret_cast<u32*>(distinct + count);
  runtime::parallel_for_ranges(count, kRowsPerPiece, [&](std::size_t begin, std::size_t end) {
    std::copy(keys.data() + begin, keys.data() + end, sorted + begin);
    std::iota(lists.rows() + begin, lists.rows() + end, static_cast<u32>(begin));
  });
  sorting::cpu_sort(
      {sort_by_key({sizeof(Key), sizeof(u32), false}), sorted, lists.rows(), count, {}}, cpu);

  // Each piece lists the keys whose rows start within it.
  std::vector<Rows<Key, u32>> pieces((count + kRowsPerPiece - 1) / kRowsPerPiece);
  runtime::parallel_for_each(pieces.size(), [&](std::size_t piece) {
    const std::size_t begin = piece * kRowsPerPiece;
    std::size_t end = std::min(count, begin + kRowsPerPiece);
    u32* const starts = places + begin;
    std::size_t found = 0;
    for (std::size_t i = begin; i < end; ++i) {
      starts[found] = static_cast<u32>(i);
      found += i == 0 || sorted[i] != sorted[i - 1];
    }
    while (found != 0 && end < count && sorted[end] == sorted[end - 1]) ++end;
    for (std::size_t i = 0; i < found; ++i) {
      distinct[begin + i] = sorted[starts[i]];
      starts[i] = lists.add(starts[i], (i + 1 < found ? starts[i + 1] : u32(end)) - starts[i]);
    }
    pieces[piece] = {distinct + begin, places + begin, found};
  });
  build_map(pieces, cpu);
}

template <class Key>
void JoinTable<Key>::prepare_for(std::size_t keys, bool most_are_missing) {
  std::size_t size = 0;
  for (const Shard& shard : map_) size += shard.size();
  if (size == 0) return;
  if (size <= PerfectMap<Key>::kMostEntries && keys > kLookupsPerPerfectKey * size) {
    std::vector<typename PerfectMap<Key>::Entry> entries;
    for (const Shard& shard : map_) {
      for_each_run(shard, [&](std::span<const Key> run, const u32* places) {
        for (std::size_t i = 0; i < run.size(); ++i) entries.push_back({run[i], places[i]});
      });
    }
    perfect_ = PerfectMap<Key>::of(std::move(entries));
  } else if (most_are_missing && keys > kLookupsPerFilteredKey * size) {
    add_filter(size);
  }
}

// With the sentinel key too.
template <class Key>
template <class Take>
void JoinTable<Key>::for_each_run(const Shard& shard, Take take) {
  const Key sentinel = Line<Key, u32>::stored(0);
  if (shard.sentinel_value) take({&sentinel, 1}, &*shard.sentinel_value);
  shard.for_each_run(take);
}

// The filter's words follow the order of the hashes, so each shard sets a range of its own.
template <class Key>
void JoinTable<Key>::add_filter(std::size_t size) {
  const std::size_t words_each = size / kKeysPerFilterWord / map_.size() + 1;
  filter_ = runtime::HostPages(words_each * map_.size() * sizeof(u32));
  for_each_task(map_.size(), size, [&](u32 shard) {
    for_each_run(map_[shard],
                 [&](std::span<const Key> keys, const u32* /*places*/) { add_to_filter(keys); });
  });
}

template <class Key>
void JoinTable<Key>::add_to_filter(std::span<const Key> keys) {
  std::array<u32, kBlockItems> hashes;
  hash_keys(keys, hashes.data());
  const std::span<u32> words = filter();
  for (const u32 hash : std::span(hashes.data(), keys.size())) {
    words[kernels::home_of(hash, static_cast<u32>(words.size()))] |= filter_bits(hash);
  }
}

template <class Key>
std::size_t JoinTable<Key>::match(std::span<const Key> keys, u32* places,
                                  std::uint16_t* positions) const {
  const bool filters = filter_.size() != 0;
  std::array<Key, kBlockItems> candidates;
  if (filters) {
    const std::size_t count = pass_filter(keys, filter(), positions);
    for (std::size_t i = 0; i < count; ++i) candidates[i] = keys[positions[i]];
    keys = {candidates.data(), count};
  }

  std::array<u8, kBlockItems> found;
  if (perfect_) {
    perfect_->find(keys, places, found.data());
  } else {
    loops_.find(map_, keys, places, found.data());
  }
  const auto found_end = found.begin() + static_cast<std::ptrdiff_t>(keys.size());
  if (std::accumulate(found.begin(), found_end, std::uint16_t{0}) == kBlockItems)
    return kBlockItems;
  if (!filters) std::iota(positions, positions + keys.size(), 0);
  // Branchless compaction: every key writes, but only a match advances the count.
  std::size_t count = 0;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    places[count] = places[i];
    positions[count] = positions[i];
    count += found[i];
  }
  return count;
}

template class JoinTable<u32>;
template class JoinTable<u64>;

}  // namespace lockstep::hashing
