// The inputs of hash_bench.
#pragma once

#include <random>

#include "hash_peers.h"
#include "lockstep/lockstep.h"
#include "seed.h"

namespace lockstep::bench {

inline constexpr std::size_t kItems = std::size_t{16} << 20;
inline constexpr std::size_t kGroups = std::size_t{1} << 20;
inline constexpr int kRounds = 5;

using Keys = std::vector<u32>;
using Table = HashMap<u32, u32>;

// An odd multiplier merges no two numbers.
inline u32 scattered(u32 number) { return number * 0x2C1B3C6Du; }

inline Keys random_keys(std::size_t count, u64 distinct, u32 stream) {
  auto random = seeded<std::mt19937>(stream);
  Keys keys(count);
  for (u32& key : keys) key = scattered(static_cast<u32>(random() * distinct >> 32));
  return keys;
}

inline Keys shuffled(Keys keys, u32 stream) {
  std::ranges::shuffle(keys, seeded(stream));
  return keys;
}

// A value depends on its key alone, so that peers which ignore order still agree.
inline Keys values_for(const Keys& keys) {
  Keys values = keys;
  for (u32& value : values) value = ~value;
  return values;
}

template <class Items>
u64 digest(const Items& items, u64 sum = 0) {
  for (const u32 item : items) sum = sum * 31 + item;
  return sum;
}

struct Inputs {
  Keys keys = random_keys(kItems, u64{1} << 32, 1);
  Keys values = values_for(keys);
  Keys sought = shuffled(keys, 2);
  Keys groups = random_keys(kItems, kGroups, 3);
  Keys some_groups = random_keys(kGroups, kGroups, 4);
  Keys left = random_keys(kItems, kItems, 5);
  Keys right = random_keys(kItems, kItems, 6);
};

// A virtual machine may have handed its free pages back to its host, and fetching them again takes
// up to a hundred times as long as clearing them. Every contender gets pages that were just used.
inline void warm_free_pages() {
  const runtime::HostPages pages(std::size_t{1} << 30);
  by_position(pages.size() >> 12, [&](u32, std::size_t page) { pages.data<u8>()[page << 12] = 1; });
}

}  // namespace lockstep::bench
