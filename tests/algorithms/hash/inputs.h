// Keys that are hard for a hash table, and comparisons with the reference.
#pragma once

#include <limits>
#include <numeric>

#include "algorithms/hash/cpu/lines.h"
#include "algorithms/hash/reference.h"
#include "support/test_device.h"

namespace lockstep::testing {

template <class T>
std::vector<T> counting(std::size_t count, T first = 0, T step = 1) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = first + static_cast<T>(i) * step;
  return values;
}

// Keys whose home is the last place of any small table, so that their cluster wraps around. The
// 64-bit ones share their whole hash. The hash that ff1840a released is that of the seed 0.
template <class Key>
std::vector<Key> colliding_keys(std::size_t count, u32 seed = hashing::key_seed()) {
  std::vector<Key> keys;
  u32 low = 0;
  while (keys.size() < count) {
    if (sizeof(Key) == 4 || keys.empty()) {
      while (kernels::hash_key(++low, seed) < 0xFFFE0000) continue;
    }
    const auto high = static_cast<u32>(sizeof(Key) == 8 ? keys.size() : 0);
    keys.push_back(static_cast<Key>(
        u64{high} << 32 | (low ^ kernels::mix_bits(seed) ^ kernels::mix_bits(high ^ seed))));
  }
  return keys;
}

// Values that other tables reserve, and the one that the CPU's keeps apart.
template <class T>
std::vector<T> special_values() {
  return {0,
          1,
          static_cast<T>(-1),
          std::numeric_limits<T>::min() + 2,
          std::numeric_limits<T>::max() - 1,
          static_cast<T>(hashing::kSentinelKey)};
}

// Special, colliding and random values.
template <class T>
std::vector<T> awkward_universe(std::size_t count) {
  std::vector<T> universe = special_values<T>();
  for (const T key : colliding_keys<T>(40)) universe.push_back(key);
  for (const T key : random_values<T>(count)) universe.push_back(key);
  return universe;
}

// Draws from a random prefix of the universe, so that some batches repeat their keys a lot.
template <class T>
std::vector<T> draw(std::mt19937_64& random, const std::vector<T>& universe, std::size_t count) {
  const std::size_t prefix = random() % 2 == 0 ? universe.size() : 1 + random() % 80;
  std::vector<T> drawn(count);
  for (T& value : drawn) value = universe[random() % std::min(prefix, universe.size())];
  return drawn;
}

inline std::size_t draw_size(std::mt19937_64& random, std::size_t most) {
  return random() % (random() % 3 == 0 ? 8 : most);
}

template <class Table, class Reference>
::testing::AssertionResult same_entries(const Table& table, const Reference& reference) {
  const auto expected = reference.entries();
  if (table.size() != expected.keys.size()) {
    return ::testing::AssertionFailure()
           << table.size() << " entries, not " << expected.keys.size();
  }
  const auto actual = table.entries();
  if (auto same = same_elements(actual.keys, expected.keys); !same) return same << " (keys)";
  return same_elements(actual.values, expected.values);
}

template <class Key, class Value>
::testing::AssertionResult same_answers(const HashMap<Key, Value>& map,
                                        const reference::Map<Key, Value>& reference,
                                        const std::vector<Key>& keys) {
  std::vector<Value> values(keys.size(), 99);
  std::vector<u8> found(keys.size(), 99);
  map.find(keys, values, found);
  if (auto same = same_elements(found, reference.contains(keys)); !same) return same << " (found)";
  return same_elements(values, reference.find(keys));
}

template <class Key, class Value>
::testing::AssertionResult same_answers(const HashMultimap<Key, Value>& map,
                                        const reference::Multimap<Key, Value>& reference,
                                        const std::vector<Key>& keys) {
  std::vector<u32> counts(keys.size(), 99);
  map.count(keys, counts);
  if (auto same = same_elements(counts, reference.count(keys)); !same) return same << " (counts)";
  const Retrieved<Value> actual = map.retrieve(keys);
  const Retrieved<Value> expected = reference.retrieve(keys);
  if (auto same = same_elements(actual.offsets, expected.offsets); !same) return same;
  return same_elements(actual.values, expected.values);
}

}  // namespace lockstep::testing
