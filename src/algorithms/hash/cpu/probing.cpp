// Each loop prefetches far ahead, and handles an item's home line without branching on the match.
// The few items that must probe past a full line are deferred to the end of the block, by when the
// next line has been prefetched. Order within a key is kept: once one of its items is deferred, so
// are all its later ones.
#include "algorithms/hash/cpu/probing.h"

#include <bit>

#include "runtime/cpu/simd_dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/hash/cpu/probing.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::hashing::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Returns a mask of the slots that hold `stored`.
template <class Line>
HWY_INLINE u32 slots_with(const Line& line, typename Line::Key stored) {
  using Key = typename Line::Key;
  const hn::CappedTag<Key, std::bit_ceil(Line::kSlots)> d;
  u32 slots = 0;
  for (std::size_t first = 0; first < Line::kSlots; first += hn::Lanes(d)) {
    const auto keys = hn::Load(d, reinterpret_cast<const Key*>(&line) + first);
    u8 bits[8] = {};
    hn::StoreMaskBits(d, hn::Eq(keys, hn::Set(d, stored)), bits);
    slots |= (bits[0] | (Line::kSlots > 8 ? u32{bits[1]} << 8 : 0)) << first;
  }
  return slots & ((1u << Line::kSlots) - 1);
}

// A branchless select, for conditions that cannot be predicted.
HWY_INLINE u64 choose(bool condition, u64 if_true, u64 if_false) {
  return if_false ^ ((if_true ^ if_false) & (u64{0} - condition));
}

// The positions of the items that need the slow path.
struct Deferred {
  std::array<u32, ShardItems::kCapacity> list;
  std::size_t count = 0;

  void add(std::size_t position) { list[count++] = static_cast<u32>(position); }
  std::span<const u32> all() const { return {list.data(), count}; }
};

// Replaces each hash with the index of its home line.
template <class Line>
HWY_INLINE const u32* find_homes(const ProbedShard<Line>& shard, ShardItems& batch) {
  const u32 line_count = shard.line_count();
  for (u32& hash : std::span(batch.hashes.data(), batch.count)) {
    hash = kernels::home_of(hash, line_count);
  }
  return batch.hashes.data();
}

// The line that holds the key, or else the first that has room for it.
template <class Line>
HWY_INLINE u32 line_for(const ProbedShard<Line>& shard, u32 line, typename Line::Key stored) {
  while (shard.lines()[line].is_full() && slots_with(shard.lines()[line], stored) == 0) {
    line = shard.after(line);
  }
  return line;
}

template <class Line>
void update(ProbedShard<Line>& shard, ShardItems& batch, const typename Line::Key* keys,
            const typename Line::Value* values, kernels::UpdateRule rule) {
  using Key = typename Line::Key;
  const u64 flip = kernels::flip_of(rule, sizeof(typename Line::Value) == sizeof(u64) ? 2 : 1);
  const auto input_value = [=](u32 item) -> u64 {
    if constexpr (Line::kHasValues) return values != nullptr ? values[item] : 1;
    return 0;
  };
  std::size_t added = 0;
  Key unused = 0;
  const auto put = [&](Line& line, u32 match, u32 empty, Key stored, u64 value) {
    const auto slot = static_cast<unsigned>(std::countr_zero(match | empty));
    const bool is_new = match == 0;
    line.set_value(slot, choose(is_new, value,
                                kernels::updated_value(rule.kind, flip, line.value(slot), value)));
    // An existing key is written to a dummy instead. A store to the line would stall the next
    // vector load from it (failed store forwarding), which comes soon if there are few distinct
    // keys.
    *reinterpret_cast<Key*>(choose(is_new, reinterpret_cast<u64>(line.keys) + slot * sizeof(Key),
                                   reinterpret_cast<u64>(&unused))) = stored;
    added += is_new;
  };

  Line* const lines = shard.lines();
  const u32* const homes = find_homes(shard, batch);
  Deferred deferred;
  for_each_prefetched(
      batch.count, [=](std::size_t i) { return lines + homes[i]; },
      [&](std::size_t i) HWY_ATTR {
        Line& line = lines[homes[i]];
        const u32 item = batch.items[i];
        const Key stored = Line::stored(keys[item]);
        const u32 match = slots_with(line, stored);
        const u32 empty = slots_with(line, 0);
        if (HWY_LIKELY((match | empty) != 0 && stored != 0)) {
          put(line, match, empty, stored, input_value(item));
        } else {
          __builtin_prefetch(lines + shard.after(homes[i]));
          deferred.add(i);
        }
      });

  for (const u32 i : deferred.all()) {
    const Key stored = Line::stored(keys[batch.items[i]]);
    const u64 value = input_value(batch.items[i]);
    if (stored != 0) {
      Line& line = lines[line_for(shard, homes[i], stored)];
      put(line, slots_with(line, stored), slots_with(line, 0), stored, value);
    } else {
      auto& held = shard.sentinel_value;
      held.emplace(held ? kernels::updated_value(rule.kind, flip, *held, value) : value);
    }
  }
  shard.in_lines += added;
}

// Every item whose home line is full is deferred, since erasing there may shift entries.
template <class Line>
void erase(ProbedShard<Line>& shard, ShardItems& batch, const typename Line::Key* keys) {
  using Key = typename Line::Key;
  Line* const lines = shard.lines();
  const u32* const homes = find_homes(shard, batch);
  Deferred deferred;
  std::size_t erased = 0;
  for_each_prefetched(
      batch.count, [=](std::size_t i) { return lines + homes[i]; },
      [&](std::size_t i) HWY_ATTR {
        Line& line = lines[homes[i]];
        const Key stored = Line::stored(keys[batch.items[i]]);
        const u32 empty = slots_with(line, 0);
        if (HWY_LIKELY(empty != 0 && stored != 0)) {
          // Moves the line's last entry into the hole. For a missing key both are the first empty
          // slot, so nothing changes.
          const u32 match = slots_with(line, stored);
          const auto last = static_cast<unsigned>(std::countr_zero(empty)) - (match != 0);
          line.take(static_cast<unsigned>(std::countr_zero(match | empty)), line, last);
          line.keys[last] = 0;
          erased += match != 0;
        } else {
          __builtin_prefetch(lines + shard.after(homes[i]));
          deferred.add(i);
        }
      });
  shard.in_lines -= erased;

  for (const u32 i : deferred.all()) {
    const Key stored = Line::stored(keys[batch.items[i]]);
    if (stored == 0) {
      shard.sentinel_value.reset();
      continue;
    }
    const u32 line = line_for(shard, homes[i], stored);
    const u32 match = slots_with(lines[line], stored);
    if (match != 0) shard.remove(line, static_cast<unsigned>(std::countr_zero(match)));
  }
}

template <class Line>
void find(std::span<const ProbedShard<Line>> shards, std::span<const typename Line::Key> keys,
          typename Line::Value* values, u8* HWY_RESTRICT found) {
  using Key = typename Line::Key;
  using Value = typename Line::Value;
  const auto shard_count = static_cast<u32>(shards.size());
  const std::size_t count = keys.size();
  std::array<u32, kBlockItems> hashes;
  hash_keys(keys, hashes.data());

  std::array<const Line*, kBlockItems> homes;
  if (shard_count == 1) {
    const Line* const lines = shards[0].lines();
    const u32 line_count = shards[0].line_count();
    for (std::size_t i = 0; i < count; ++i) {
      homes[i] = lines + kernels::home_of(hashes[i], line_count);
    }
  } else {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      const ShardedHash split = split_hash(hashes[i], shard_count);
      const ProbedShard<Line>& shard = shards[split.shard];
      homes[i] = shard.lines() + kernels::home_of(split.hash, shard.line_count());
    }
  }
  std::array<Value, kBlockItems> unwanted;
  [[maybe_unused]] Value* const results = values != nullptr ? values : unwanted.data();
  const auto answer = [=](std::size_t i, bool is_found, [[maybe_unused]] u64 value) {
    found[i] = is_found;
    if constexpr (Line::kHasValues) results[i] = static_cast<Value>(choose(is_found, value, 0));
  };
  const auto answer_from = [=](std::size_t i, const Line& line, u32 match) {
    const auto slot = static_cast<unsigned>(std::countr_zero(match | 1u << (Line::kSlots - 1)));
    answer(i, match != 0, line.value(slot));
  };

  Deferred deferred;
  const auto probe = [&, answer_from, keys](std::size_t i) HWY_ATTR {
    const Line& line = *homes[i];
    const Key stored = Line::stored(keys[i]);
    const u32 match = slots_with(line, stored);
    const u32 has_room = !line.is_full();
    answer_from(i, line, match);
    if (HWY_UNLIKELY((match | has_room) == 0 || stored == 0)) {
      __builtin_prefetch(&line + 1);
      deferred.add(i);
    }
  };
  constexpr std::size_t kCachedBytes = std::size_t{256} << 10;
  if (shards[0].memory_bytes() * shard_count <= kCachedBytes) {
    for (std::size_t i = 0; i < count; ++i) probe(i);
  } else {
    for_each_prefetched(
        count, [&](std::size_t i) { return homes[i]; }, probe);
  }

  for (const u32 i : deferred.all()) {
    const ProbedShard<Line>& shard = shards[split_hash(hashes[i], shard_count).shard];
    const Key stored = Line::stored(keys[i]);
    if (stored != 0) {
      const auto home = static_cast<u32>(homes[i] - shard.lines());
      const Line& line = shard.lines()[line_for(shard, home, stored)];
      answer_from(i, line, slots_with(line, stored));
    } else {
      answer(i, shard.sentinel_value.has_value(), shard.sentinel_value.value_or(0));
    }
  }
}

template <class... Lines>
void fill(std::tuple<ProbingLoops<Lines>...>& loops) {
  loops = {ProbingLoops<Lines>{update<Lines>, erase<Lines>, find<Lines>}...};
}

}  // namespace

AllProbingLoops loops_for_target() {
  AllProbingLoops loops;
  fill(loops);
  return loops;
}

}  // namespace lockstep::hashing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::hashing {

SIMD_EXPORT(loops_for_target);

AllProbingLoops probing_loops() { return SIMD_DISPATCH(loops_for_target)(); }

}  // namespace lockstep::hashing
#endif
