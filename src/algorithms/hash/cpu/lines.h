// One shard of a map on the CPU: bucketized linear probing, where a bucket is one cache line. A
// line fills from its first slot, and a probe moves on only past a full line. Erasing uses
// backward-shift deletion, so there are no tombstones.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "algorithms/hash/cpu/shards.h"
#include "runtime/cpu/host_pages.h"

namespace lockstep::hashing {

// A slot stores `key ^ kSentinelKey`, and 0 means empty, so zeroed pages are an empty table. The
// sentinel key itself is stored out of line, on a slower path; hence an unlikely value, and not 0.
inline constexpr u64 kSentinelKey = 0xD1B54A32D192ED03;

// A set's value.
struct NoValue {};

template <class KeyType, class ValueType>
struct alignas(64) Line {
  using Key = KeyType;
  using Value = ValueType;
  static constexpr bool kHasValues = !std::is_empty_v<Value>;
  static constexpr unsigned kSlots = 64 / (sizeof(Key) + (kHasValues ? sizeof(Value) : 0));

  static Key stored(Key key) { return key ^ static_cast<Key>(kSentinelKey); }

  bool is_full() const { return keys[kSlots - 1] != 0; }
  unsigned filled() const {
    unsigned count = 0;
    // GCC 12 for AArch64 vectorizes `count += key != 0` wrongly here, into a negative count.
    for (const Key key : keys) count += static_cast<unsigned>(std::min<Key>(key, 1));
    return count;
  }

  u64 value(unsigned slot) const {
    if constexpr (kHasValues) return values[slot];
    return 0;
  }
  void set_value(unsigned slot, u64 bits) {
    if constexpr (kHasValues) values[slot] = static_cast<Value>(bits);
  }
  void take(unsigned slot, const Line& from, unsigned from_slot) {
    keys[slot] = from.keys[from_slot];
    set_value(slot, from.value(from_slot));
  }

  Key keys[kSlots];
  [[no_unique_address]] std::conditional_t<kHasValues, Value[kSlots], NoValue> values;
};

template <class LineType>
class alignas(128) ProbedShard {
 public:
  using Key = typename LineType::Key;
  using Value = typename LineType::Value;
  static_assert(sizeof(LineType) == 64);

  // The shards of a table that expects so many entries in all.
  static std::vector<ProbedShard> make_all(std::size_t expected_size, u32 count);

  LineType* lines() const { return lines_; }
  u32 line_count() const { return line_count_; }
  u32 after(u32 line) const { return line + 1 == line_count_ ? 0 : line + 1; }
  std::size_t size() const { return in_lines + (sentinel_value ? 1 : 0); }
  std::size_t memory_bytes() const { return std::size_t{line_count_} * sizeof(LineType); }

  bool has_room_for(std::size_t more) const {
    return lines_for(in_lines + more, kHighestLoad) <= line_count_;
  }

  // If either throws, nothing has changed.
  void grow_for(std::size_t more) { rebuild(lines_for(in_lines + more, kLoadOnceGrown)); }
  void reserve_more(std::size_t more) {
    if (!has_room_for(more)) grow_for(more);
  }

  // A shard with the same entries. An empty one's is as small as can be.
  ProbedShard copy() const {
    const u32 line_count = in_lines != 0 ? line_count_ : 1;
    ProbedShard same(allocate(line_count), 0, line_count, shards_);
    std::copy_n(lines(), line_count, same.lines());
    same.in_lines = in_lines;
    same.sentinel_value = sentinel_value;
    return same;
  }

  // Empties a slot, and shifts back entries that had overflowed past its line, so that probes still
  // reach them.
  void remove(u32 line, unsigned slot);

  // Calls `take(keys, values)` with at most `kRunItems` entries at a time, in the order of their
  // lines. It leaves out the sentinel key.
  template <class Take>
  void for_each_run(Take take) const;

  // `values` is null for a set.
  void copy_out(Key* keys, Value* values) const;

  std::size_t in_lines = 0;
  std::optional<std::conditional_t<sizeof(Value) == sizeof(u64), u64, u32>> sentinel_value;

 private:
  // Load factors, in percent. The lowest keeps a pair of 32-bit words under 20 bytes.
  static constexpr std::size_t kExpectedLoad = 50;
  static constexpr std::size_t kHighestLoad = 72;
  static constexpr std::size_t kLoadOnceGrown = 42;

  static constexpr std::size_t kRunItems = 512;

  using Memory = std::shared_ptr<const runtime::HostPages>;

  static Memory allocate(std::size_t lines) {
    return std::make_shared<runtime::HostPages>(lines * sizeof(LineType));
  }

  ProbedShard(Memory memory, std::size_t first_line, u32 line_count, u32 shards)
      : memory_(std::move(memory)),
        lines_(memory_->data<LineType>() + first_line),
        line_count_(line_count),
        shards_(shards) {}

  static u32 lines_for(std::size_t size, std::size_t load) {
    return static_cast<u32>(size * 100 / (load * LineType::kSlots) + 1);
  }

  u32 home(Key stored, u32 line_count) const {
    const u32 hash = kernels::hash_key(LineType::stored(stored), seed_);
    return kernels::home_of(split_hash(hash, shards_).hash, line_count);
  }

  void rebuild(u32 line_count);

  Memory memory_;
  LineType* lines_;
  u32 line_count_;
  u32 shards_;
  u32 seed_ = key_seed();
};

// Shards that are too small for huge pages of their own share some, until they grow.
template <class LineType>
std::vector<ProbedShard<LineType>> ProbedShard<LineType>::make_all(std::size_t expected_size,
                                                                   u32 count) {
  constexpr std::size_t kMostSharingLines = (std::size_t{2} << 20) / sizeof(LineType);
  const u32 lines = lines_for(expected_size / count, kExpectedLoad);
  const Memory shared = lines < kMostSharingLines ? allocate(std::size_t{lines} * count) : nullptr;
  std::vector<ProbedShard> shards;
  shards.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    shards.push_back({shared ? shared : allocate(lines), shared ? i * lines : 0, lines, count});
  }
  return shards;
}

template <class LineType>
void ProbedShard<LineType>::remove(u32 line, unsigned slot) {
  const auto distance = [&](u32 from, u32 to) {
    return to >= from ? to - from : to + line_count_ - from;
  };
  bool was_full = lines()[line].is_full();
  for (u32 later = after(line); was_full && later != line; later = after(later)) {
    const LineType& candidates = lines()[later];
    was_full = candidates.is_full();
    for (unsigned i = 0; i < LineType::kSlots && candidates.keys[i] != 0; ++i) {
      if (distance(home(candidates.keys[i], line_count_), later) < distance(line, later)) continue;
      lines()[line].take(slot, candidates, i);
      line = later;
      slot = i;
      break;
    }
  }
  LineType& gap = lines()[line];
  const unsigned last = gap.filled() - 1;
  gap.take(slot, gap, last);
  gap.keys[last] = 0;
  --in_lines;
}

// Whole lines are copied and the next overwrites their empty slots, so no branch depends on a fill.
template <class LineType>
template <class Take>
void ProbedShard<LineType>::for_each_run(Take take) const {
  std::array<Key, kRunItems> keys;
  std::array<Value, kRunItems> values;
  std::size_t count = 0;
  for (const LineType& line : std::span(lines(), in_lines != 0 ? line_count_ : 0)) {
    for (unsigned slot = 0; slot < LineType::kSlots; ++slot) {
      keys[count + slot] = LineType::stored(line.keys[slot]);
      if constexpr (LineType::kHasValues) values[count + slot] = line.values[slot];
    }
    count += line.filled();
    if (count + LineType::kSlots > kRunItems) {
      take(std::span<const Key>(keys.data(), std::exchange(count, 0)), values.data());
    }
  }
  take(std::span<const Key>(keys.data(), count), values.data());
}

// Rehashes. The home line is monotonic in the hash, so both tables are accessed sequentially.
template <class LineType>
void ProbedShard<LineType>::rebuild(u32 line_count) {
  Memory grown = allocate(line_count);
  auto* const to = grown->template data<LineType>();
  const runtime::HostPages fill_counts(in_lines != 0 ? line_count : 0);
  u8* const filled = fill_counts.data<u8>();
  for_each_run(
      [=, shards = shards_](std::span<const Key> keys, [[maybe_unused]] const Value* values) {
        std::array<u32, kRunItems> homes;
        rehash_keys(keys, shards, line_count, homes.data());
        for (std::size_t i = 0; i < keys.size(); ++i) {
          u32 line = homes[i];
          while (filled[line] == LineType::kSlots) line = line + 1 == line_count ? 0 : line + 1;
          const unsigned slot = filled[line]++;
          to[line].keys[slot] = LineType::stored(keys[i]);
          if constexpr (LineType::kHasValues) to[line].values[slot] = values[i];
        }
      });
  memory_ = std::move(grown);
  lines_ = to;
  line_count_ = line_count;
}

template <class LineType>
void ProbedShard<LineType>::copy_out(Key* keys, Value* values) const {
  if (sentinel_value) {
    *keys++ = LineType::stored(0);
    if constexpr (LineType::kHasValues) *values++ = *sentinel_value;
  }
  for_each_run([&](std::span<const Key> run_keys, [[maybe_unused]] const Value* run_values) {
    keys = std::ranges::copy(run_keys, keys).out;
    if constexpr (LineType::kHasValues) values = std::copy_n(run_values, run_keys.size(), values);
  });
}

}  // namespace lockstep::hashing
