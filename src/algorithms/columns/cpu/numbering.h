// Gives equal keys equal numbers, in one hash table that all threads share. Which number a key gets
// depends on timing, so callers rank the keys, or use the numbers only for equality.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "algorithms/columns/cpu/reader.h"
#include "runtime/cpu/host_pages.h"
#include "runtime/cpu/parallel.h"

namespace lockstep::columns {

// `Key` has `==`.
template <class Key>
struct KeyBlock {
  BlockOf<Key> keys;
  BlockOf<u32> hashes;
  BlockOf<u8> valid;  // Read only if it has nulls.
  bool has_nulls = false;
};

// The number of every key that was looked for and is absent.
inline constexpr u32 kAbsentNumber = 0;

// A slot holds a key's hash and its number, and the keys lie in an array by number. A thread writes
// a new key there before it claims a slot, so no thread ever waits.
template <class Key>
class Numbering {
 public:
  Numbering(std::size_t most_keys, std::size_t threads)
      : spares_(std::clamp<std::size_t>(most_keys / (32 * kBlockRows), 1, threads)),
        key_memory_((most_keys + (spares_.size() + 1) * kNumbersAtOnce) * sizeof(Key)) {
    resize(std::bit_ceil(8 * spares_.size() * kBlockRows));
  }

  // `read(Rows, KeyBlock&)` gives the keys. A null gets kNoRow.
  template <class Read>
  void number_rows(std::size_t count, bool adds, const Read& read, u32* numbers) {
    if (!adds) {
      return for_each_block(count, nullptr, [&](Rows rows) {
        KeyBlock<Key> block;
        read(rows, block);
        number_block(block, rows.count, nullptr, numbers + rows.first);
      });
    }
    constexpr std::size_t kRowsPerTurn = 64 * kBlockRows;
    std::atomic<std::size_t> next_row = 0;
    std::vector<Rows> turns(spares_.size(), Rows{0, 0});
    const auto take_turns = [&](std::size_t thread) {
      KeyBlock<Key> block;
      Rows turn = turns[thread];
      Spare spare = spares_[thread];
      while (has_room()) {
        if (turn.count == 0) {
          turn.first = next_row.fetch_add(kRowsPerTurn);
          if (turn.first >= count) break;
          turn.count = std::min(kRowsPerTurn, count - turn.first);
        }
        const Rows rows{turn.first, std::min(kBlockRows, turn.count)};
        read(rows, block);
        number_block(block, rows.count, &spare, numbers + rows.first);
        turn = {turn.first + rows.count, turn.count - rows.count};
      }
      turns[thread] = turn;
      spares_[thread] = spare;
    };
    // All threads stop while the table grows.
    while (next_row < count || std::ranges::any_of(turns, &Rows::count)) {
      if (!has_room()) resize(std::min(4 * capacity_, std::size_t{1} << 32));
      runtime::parallel_for_each(spares_.size(), take_turns);
    }
  }

  std::size_t number_bound() const { return next_number_; }
  const Key& key(u32 number) const { return key_memory_.data<Key>()[number]; }

  std::vector<u32> used_numbers() const {
    std::vector<Spare> unused = spares_;
    unused.push_back({next_number_, next_number_});
    std::ranges::sort(unused, {}, &Spare::next);
    std::vector<u32> used;
    used.reserve(next_number_);
    u32 number = kAbsentNumber + 1;
    for (const Spare spare : unused) {
      for (; number < spare.next; ++number) used.push_back(number);
      number = std::max(number, spare.end);
    }
    return used;
  }

 private:
  static constexpr u32 kNumbersAtOnce = 64;

  // Numbers that one thread has reserved.
  struct Spare {
    u32 next = 0;
    u32 end = 0;
  };

  // A small table stays emptier, since there a mispredicted probe costs more than a cache miss.
  bool has_room() const {
    const std::size_t keys = next_number_.load(std::memory_order_relaxed);
    return keys + spares_.size() * kBlockRows <= capacity_ / (capacity_ <= 1 << 20 ? 4 : 2);
  }

  std::size_t home(u32 hash) const { return u64{hash} >> shift_; }

  void resize(std::size_t capacity) {
    // One more slot stays empty, so that any slot's neighbour can be read.
    const runtime::HostPages old =
        std::exchange(slot_memory_, runtime::HostPages((capacity + 1) * sizeof(u64)));
    const std::size_t old_capacity = std::exchange(capacity_, capacity);
    shift_ = 32 - std::countr_zero(capacity);
    u64* const slots = slot_memory_.data<u64>();
    runtime::parallel_for_ranges(old_capacity, 1 << 14, [&](std::size_t begin, std::size_t end) {
      for (const u64 entry : std::span(old.data<const u64>() + begin, end - begin)) {
        if (entry == 0) continue;
        std::size_t slot = home(static_cast<u32>(entry >> 32));
        while (!claim(slots[slot], entry)) slot = (slot + 1) & (capacity - 1);
      }
    });
  }

  static bool claim(u64& slot, u64 entry) {
    u64 empty = 0;
    return __atomic_compare_exchange_n(&slot, &empty, entry, false, __ATOMIC_RELEASE,
                                       __ATOMIC_RELAXED);
  }

  // Without spare numbers, it adds nothing.
  [[gnu::noinline]] u32 probe(const Key& sought, u32 hash, Spare* spare) {
    u64* const slots = slot_memory_.data<u64>();
    for (std::size_t slot = home(hash);;) {
      const u64 entry = __atomic_load_n(&slots[slot], __ATOMIC_ACQUIRE);
      const auto number = static_cast<u32>(entry);
      if (entry != 0) {
        if (entry >> 32 == hash && key(number) == sought) return number;
        slot = (slot + 1) & (capacity_ - 1);
        continue;
      }
      if (spare == nullptr) return kAbsentNumber;
      if (spare->next == spare->end) {
        spare->next = next_number_.fetch_add(kNumbersAtOnce);
        spare->end = spare->next + kNumbersAtOnce;
      }
      key_memory_.data<Key>()[spare->next] = sought;
      if (claim(slots[slot], u64{hash} << 32 | spare->next)) return spare->next++;
    }
  }

  void number_block(const KeyBlock<Key>& block, std::size_t count, Spare* spare, u32* numbers) {
    const u64* const slots = slot_memory_.data<u64>();
    const Key* const keys = key_memory_.data<Key>();
    const int shift = shift_;
    // Each loop's cache misses overlap, since no branch waits for one.
    BlockOf<u32> guesses;
    const bool is_large = capacity_ > 1 << 15;
    for (std::size_t i = 0; is_large && i < count; ++i) {
      __builtin_prefetch(&slots[u64{block.hashes[i]} >> shift]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      const u64* const slot = &slots[u64{block.hashes[i]} >> shift];
      const u64 entry = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
      const u64 next = __atomic_load_n(slot + 1, __ATOMIC_ACQUIRE);
      guesses[i] = static_cast<u32>(entry >> 32 == block.hashes[i] ? entry : next);
      if (is_large) __builtin_prefetch(&keys[guesses[i]]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      if (block.has_nulls && block.valid[i] == 0) {
        numbers[i] = kNoRow;
      } else if (guesses[i] != kAbsentNumber && keys[guesses[i]] == block.keys[i]) {
        numbers[i] = guesses[i];
      } else {
        numbers[i] = probe(block.keys[i], block.hashes[i], spare);
      }
    }
  }

  std::vector<Spare> spares_;
  runtime::HostPages key_memory_;
  runtime::HostPages slot_memory_;
  std::size_t capacity_ = 0;
  int shift_ = 0;
  alignas(64) std::atomic<u32> next_number_ = kAbsentNumber + 1;
};

}  // namespace lockstep::columns
