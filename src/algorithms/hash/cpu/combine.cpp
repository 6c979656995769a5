#include "algorithms/hash/cpu/combine.h"

#include <bit>

namespace lockstep::hashing {
namespace {

// With fewer, the sample would be a noticeable part of the call.
constexpr std::size_t kLeastCombinedRows = std::size_t{1} << 17;
constexpr std::size_t kSliceRows = std::size_t{1} << 18;
constexpr std::size_t kLeastCacheSlots = std::size_t{1} << 12;
constexpr std::size_t kMostCacheSlots = std::size_t{1} << 16;
constexpr std::size_t kCacheSlotsPerKey = 16;

struct KeySample {
  std::size_t distinct;  // An estimate for the whole input, which skew makes too low.
  std::size_t hottest;   // The most rows with one key, out of `kBlockItems`.
  std::size_t singles;   // The rows whose key occurs once, likewise.
};

template <class Key>
KeySample sample_keys(std::span<const Key> keys) {
  // An irregular place within each stride, or periodic keys would all look alike.
  const auto stride = static_cast<u32>(keys.size() / kBlockItems);
  std::array<Key, kBlockItems> sample;
  for (u32 i = 0; i < kBlockItems; ++i) {
    sample[i] = keys[std::size_t{i} * stride + kernels::home_of(kernels::mix_bits(i), stride)];
  }
  std::array<u32, kBlockItems> hashes;
  hash_keys(sample, hashes.data());

  constexpr u32 kSlots = 4 * kBlockItems;
  std::array<Key, kSlots> seen;
  std::array<std::uint16_t, kSlots> counts{};
  std::array<u32, kBlockItems + 1> at_least{};  // How many keys occur at least so many times.
  std::size_t hottest = 0;
  for (u32 i = 0; i < kBlockItems; ++i) {
    u32 slot = hashes[i] % kSlots;
    while (counts[slot] != 0 && seen[slot] != sample[i]) slot = (slot + 1) % kSlots;
    seen[slot] = sample[i];
    ++at_least[++counts[slot]];
    hottest = std::max<std::size_t>(hottest, counts[slot]);
  }
  // Anne Chao's estimator, from the keys seen once and twice.
  const std::size_t once = at_least[1] - at_least[2];
  const std::size_t twice = at_least[2] - at_least[3];
  return {at_least[1] + once * once / (2 * (twice + 1)), hottest, once};
}

// Zero if a cache would not pay.
template <class Key>
std::size_t cache_slots_for(std::span<const Key> keys, std::size_t threads) {
  if (keys.size() < kLeastCombinedRows) return 0;
  const KeySample sample = sample_keys(keys);
  const std::size_t most = std::min(kMostCacheSlots, std::bit_floor(keys.size() / 8));
  // A long tail behind hot keys misses often. That pays only where the hot keys unbalance threads.
  const bool has_long_tail = sample.hottest > kBlockItems / 100 && sample.singles > kBlockItems / 4;
  if (sample.distinct <= most / 4 && (threads > 2 || !has_long_tail)) {
    return std::clamp(std::bit_ceil(kCacheSlotsPerKey * sample.distinct), kLeastCacheSlots, most);
  }
  const bool overloads_a_thread = sample.hottest * threads > kBlockItems;
  return overloads_a_thread ? kLeastCacheSlots : 0;
}

struct Slice {
  std::size_t first;
  std::size_t end;
};

// One thread's two-way cache, and the rows that it passes on. It never evicts, so between flushes
// either all of a key's rows are reduced in it or none is, which keeps their order.
template <class Key, class Value>
class alignas(128) Combiner {
 public:
  Combiner(runtime::Context& cpu, const Updates<Key>& updates, std::size_t slots, std::size_t rows)
      : updates_(updates),
        flip_(static_cast<Value>(
            kernels::flip_of(updates.rule, sizeof(Value) == sizeof(u64) ? 2 : 1))),
        slots_(slots),
        most_rows_(rows),
        scratch_(cpu.scratch(slots * sizeof(Entry) + room(rows) * (sizeof(Key) + sizeof(Value)))),
        cache_(scratch_.region().template host<Entry>()),
        values_(reinterpret_cast<Value*>(cache_ + slots)),
        keys_(reinterpret_cast<Key*>(values_ + room(rows))) {}

  // Takes rows from the start of `slice` while it has room, and returns those that it passes on.
  // The cache's totals follow the slice's last row.
  Rows<Key, Value> run(Slice& slice) {
    if (slots_ == 0) {
      const std::size_t count = std::min(slice.end - slice.first, most_rows_);
      const std::size_t first = std::exchange(slice.first, slice.first + count);
      return {updates_.keys.data() + first, values_at(first, count, values_), count};
    }
    count_ = 0;
    if (slice.first == slice.end) return {keys_, values_, 0};
    if (std::exchange(must_clear_, false)) {
      for (std::size_t slot = 0; slot < slots_; ++slot) cache_[slot] = {empty_key(slot), 0};
    }
    std::array<Value, kBlockItems> buffer;
    while (slice.first < slice.end) {
      const std::size_t count = std::min(kBlockItems, slice.end - slice.first);
      if (count_ + count > most_rows_) return {keys_, values_, count_};
      add({updates_.keys.data() + slice.first, values_at(slice.first, count, buffer.data()),
           count});
      slice.first += count;
    }
    must_clear_ = true;
    for (std::size_t slot = 0; slot < slots_; ++slot) {
      keys_[count_] = cache_[slot].key;
      values_[count_] = cache_[slot].value ^ flip_;
      count_ += cache_[slot].key != empty_key(slot);
    }
    return {keys_, values_, count_};
  }

 private:
  struct Entry {
    Key key;
    Value value;  // Flipped, so that a minimum is a maximum.
  };

  std::size_t room(std::size_t rows) const { return runtime::round_up(rows + slots_ + 1, 2); }

  // Fibonacci hashing, which spreads dense keys perfectly. It needs no seed: keys that collide here
  // only go on to the table.
  static std::size_t slot_of(Key key, int shift) { return key * u64{0x9E3779B97F4A7C15} >> shift; }
  // A key that cannot be in the slot: 0 belongs to the first pair, and 1 far from it.
  static Key empty_key(std::size_t slot) { return slot < 2 ? 1 : 0; }

  // In the table's width. They are written to `buffer` unless they can be read in place.
  const Value* values_at(std::size_t first, std::size_t count, Value* buffer) const {
    if (updates_.values == nullptr) {
      std::fill_n(buffer, count, 1);
    } else if (updates_.value_bytes == sizeof(Value)) {
      return static_cast<const Value*>(updates_.values) + first;
    } else if (updates_.rule.signed_values != 0) {
      std::copy_n(static_cast<const i32*>(updates_.values) + first, count, buffer);
    } else {
      std::copy_n(static_cast<const u32*>(updates_.values) + first, count, buffer);
    }
    return buffer;
  }

  // Each rule changes `held` only under the bits of `mask`, which are all set or all clear.
  void add(Rows<Key, Value> rows) {
    switch (updates_.rule.kind) {
      case kernels::kKeepsFirst:
        return add(rows, [](Value& /*held*/, Value /*value*/, Value /*mask*/) {});
      case kernels::kKeepsLast:
        return add(rows,
                   [](Value& held, Value value, Value mask) { held ^= (held ^ value) & mask; });
      case kernels::kTakesSum:
        return add(rows, [](Value& held, Value value, Value mask) { held += value & mask; });
      default:
        return add(rows, [flip = flip_](Value& held, Value value, Value mask) {
          held = std::max<Value>(held, (value ^ flip) & mask);
        });
    }
  }

  template <class Reduce>
  void add(Rows<Key, Value> rows, Reduce reduce) {
    Entry* const cache = cache_;
    const int shift = std::countl_zero(u64{slots_}) + 1;
    std::array<std::uint16_t, kBlockItems> misses;
    std::size_t miss_count = 0;
    // A branch on each row's first slot is quickest while it can be predicted.
    if (misses_are_rare_) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < rows.count; ++i) {
        Entry& entry = cache[slot_of(rows.keys[i], shift)];
        if (entry.key == rows.keys[i]) [[likely]] {
          reduce(entry.value, rows.values[i], ~Value{0});
        } else {
          misses[miss_count++] = static_cast<std::uint16_t>(i);
        }
      }
    } else {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < rows.count; ++i) {
        Entry& entry = cache[slot_of(rows.keys[i], shift)];
        const bool hits = entry.key == rows.keys[i];
        reduce(entry.value, rows.values[i], Value{0} - hits);
        misses[miss_count] = static_cast<std::uint16_t>(i);
        miss_count += !hits;
      }
    }
    misses_are_rare_ = miss_count < rows.count / 12;

    std::size_t passed = count_;
    for (const std::size_t i : std::span(misses.data(), miss_count)) {
      const Key key = rows.keys[i];
      const std::size_t slot = slot_of(key, shift);
      const Key empty = empty_key(slot);
      Entry& entry = cache[slot ^ ((cache[slot].key != key) & (cache[slot].key != empty))];
      if (entry.key == empty) {
        entry = {key, rows.values[i] ^ flip_};
        continue;
      }
      const bool hits = entry.key == key;
      reduce(entry.value, rows.values[i], Value{0} - hits);
      keys_[passed] = key;
      values_[passed] = rows.values[i];
      passed += !hits;
    }
    count_ = passed;
  }

  Updates<Key> updates_;
  Value flip_;
  std::size_t slots_;  // With none, it only widens the values.
  std::size_t most_rows_;
  runtime::Scratch scratch_;
  Entry* cache_;
  Value* values_;
  Key* keys_;
  std::size_t count_ = 0;
  bool must_clear_ = true;
  bool misses_are_rare_ = false;
};

}  // namespace

template <class Key, class Value>
void combine(runtime::Context& cpu, const Updates<Key>& updates, const RowSink<Key, Value>& sink) {
  const std::size_t rows = updates.keys.size();
  const std::size_t slots = cache_slots_for(updates.keys, cpu.host_threads());
  if (slots == 0 && (updates.values == nullptr || updates.value_bytes == sizeof(Value))) {
    const Rows<Key, Value> all{updates.keys.data(), static_cast<const Value*>(updates.values),
                               rows};
    return sink({&all, 1});
  }

  // A task needs enough rows to pay for clearing and flushing its cache.
  const std::size_t tasks = std::clamp<std::size_t>(rows / (4 * std::max(slots, kLeastCacheSlots)),
                                                    1, cpu.host_threads());
  const std::size_t rounds = rows / (tasks * kSliceRows) + 1;
  const std::size_t slice_rows = rows / (tasks * rounds) + 1;
  std::vector<Combiner<Key, Value>> combiners;
  combiners.reserve(tasks);
  while (combiners.size() < tasks) combiners.emplace_back(cpu, updates, slots, slice_rows);
  std::vector<Rows<Key, Value>> pieces(tasks);
  std::vector<Slice> slices(tasks);

  // Where order matters, a slice's results must reach the table before the next slice's, so a slice
  // fits one round. Otherwise a task keeps its whole share, and pauses only when its room is full.
  const bool is_ordered = updates.rule.kind < kernels::kTakesSum;
  const std::size_t rows_each = is_ordered ? slice_rows : rounds * slice_rows;
  const auto is_finished = [](Slice slice) { return slice.first == slice.end; };
  for (std::size_t next = 0; next < rows;) {
    for (Slice& slice : slices) {
      slice = {next, std::min(next + rows_each, rows)};
      next = slice.end;
    }
    while (!std::ranges::all_of(slices, is_finished)) {
      for_each_task(tasks, rows,
                    [&](u32 task) { pieces[task] = combiners[task].run(slices[task]); });
      sink(pieces);
    }
  }
}

template void combine(runtime::Context&, const Updates<u32>&, const RowSink<u32, u32>&);
template void combine(runtime::Context&, const Updates<u32>&, const RowSink<u32, u64>&);
template void combine(runtime::Context&, const Updates<u64>&, const RowSink<u64, u32>&);
template void combine(runtime::Context&, const Updates<u64>&, const RowSink<u64, u64>&);

}  // namespace lockstep::hashing
