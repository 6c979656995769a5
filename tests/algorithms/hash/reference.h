// The hash tables, one item at a time on std::unordered_map.
#pragma once

#include <algorithm>
#include <map>
#include <unordered_map>
#include <vector>

#include "lockstep/hash_map.h"
#include "lockstep/hash_multimap.h"

namespace lockstep::reference {

template <class Key, class Value>
struct Map {
  using Keys = std::vector<Key>;
  using Values = std::vector<Value>;

  void insert(const Keys& keys, const Values& values) {
    for (std::size_t i = 0; i < keys.size(); ++i) map.insert({keys[i], values[i]});
  }

  void insert_or_assign(const Keys& keys, const Values& values) {
    for (std::size_t i = 0; i < keys.size(); ++i) map[keys[i]] = values[i];
  }

  void insert_or_reduce(const Keys& keys, const Values& values, Reduction reduction) {
    using Bits = std::make_unsigned_t<Value>;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const Value value = reduction == Reduction::Count ? 1 : values[i];
      const auto [entry, added] = map.insert({keys[i], value});
      if (added) continue;
      Value& held = entry->second;
      held = reduction == Reduction::Min   ? std::min(held, value)
             : reduction == Reduction::Max ? std::max(held, value)
                                           : static_cast<Value>(Bits(held) + Bits(value));
    }
  }

  void erase(const Keys& keys) {
    for (const Key key : keys) map.erase(key);
  }

  std::vector<std::uint8_t> contains(const Keys& keys) const {
    std::vector<std::uint8_t> found;
    for (const Key key : keys) found.push_back(map.contains(key));
    return found;
  }

  Values find(const Keys& keys) const {
    Values values;
    for (const Key key : keys) values.push_back(map.contains(key) ? map.at(key) : 0);
    return values;
  }

  Entries<Key, Value> entries() const {
    Entries<Key, Value> all;
    for (const auto& [key, value] : std::map(map.begin(), map.end())) {
      all.keys.push_back(key);
      all.values.push_back(value);
    }
    return all;
  }

  std::unordered_map<Key, Value> map;
};

template <class Key, class Value>
struct Multimap {
  using Keys = std::vector<Key>;

  void insert(const Keys& keys, const std::vector<Value>& values) {
    for (std::size_t i = 0; i < keys.size(); ++i) map[keys[i]].push_back(values[i]);
  }

  void erase(const Keys& keys) {
    for (const Key key : keys) map.erase(key);
  }

  std::vector<std::uint32_t> count(const Keys& keys) const {
    std::vector<std::uint32_t> counts;
    for (const Key key : keys) counts.push_back(map.contains(key) ? map.at(key).size() : 0);
    return counts;
  }

  Retrieved<Value> retrieve(const Keys& keys) const {
    Retrieved<Value> result{{0}, {}};
    for (const Key key : keys) {
      if (map.contains(key)) {
        result.values.insert(result.values.end(), map.at(key).begin(), map.at(key).end());
      }
      result.offsets.push_back(result.values.size());
    }
    return result;
  }

  Entries<Key, Value> entries() const {
    Entries<Key, Value> all;
    for (const auto& [key, values] : std::map(map.begin(), map.end())) {
      all.keys.insert(all.keys.end(), values.size(), key);
      all.values.insert(all.values.end(), values.begin(), values.end());
    }
    return all;
  }

  std::unordered_map<Key, std::vector<Value>> map;
};

template <class Key>
IndexPairs inner_join(const std::vector<Key>& left, const std::vector<Key>& right) {
  std::unordered_map<Key, std::vector<std::uint32_t>> rows;
  for (std::uint32_t j = 0; j < right.size(); ++j) rows[right[j]].push_back(j);
  IndexPairs pairs;
  for (std::uint32_t i = 0; i < left.size(); ++i) {
    for (const std::uint32_t j : rows[left[i]]) {
      pairs.left.push_back(i);
      pairs.right.push_back(j);
    }
  }
  return pairs;
}

}  // namespace lockstep::reference
