// A range of the caller's keys, with whatever must move along with them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "algorithms/sort/cpu_words.h"

namespace lockstep::sorting {

// Keys are read in blocks of this many, which stay in the first-level cache.
inline constexpr std::size_t kBlockKeys = 256;

// The caller's values may have any type and alignment.
template <std::size_t Size>
struct Bytes {
  std::byte bytes[Size];
};

template <class Key, std::size_t ValueBytes>
struct Record {
  Bytes<sizeof(Key)> key;
  Bytes<ValueBytes> value;
};

template <class Key>
struct Record<Key, 0> {
  Bytes<sizeof(Key)> key;
};

// An argsort never writes keys, so its records are not simply two arrays.
enum class Layout {
  InPlace,
  Unnumbered,  // The keys are where they started, and the indices are yet to be written.
  Numbered,    // The indices are written, and lead to the keys.
};

template <class KeyWord, std::size_t ValueBytes>
struct Records {
  using Key = KeyWord;
  using Value = Bytes<std::max<std::size_t>(ValueBytes, 1)>;
  using Item = Record<Key, ValueBytes>;
  static constexpr bool kHasValues = ValueBytes != 0;
  static constexpr bool kMayBeIndices = ValueBytes == sizeof(u32);

  Key* keys;  // Both arrays are the whole segment's, from which indices count.
  Value* values;
  std::size_t begin;
  std::size_t size;
  Layout layout;

  bool writes_keys() const { return !kMayBeIndices || layout == Layout::InPlace; }

  // The part from `first` on, once its records have been stored.
  Records stored_part(std::size_t first, std::size_t count) const {
    return {keys, values, begin + first, count, writes_keys() ? layout : Layout::Numbered};
  }

  // These two use the buffer only when they must.
  const Key* load_keys(std::size_t first, std::size_t count, Key* buffer) const {
    if constexpr (kMayBeIndices) {
      if (layout == Layout::Numbered) {
        const Value* indices = values + begin + first;
        for (std::size_t i = 0; i < count; ++i) buffer[i] = keys[std::bit_cast<u32>(indices[i])];
        return buffer;
      }
    }
    return keys + begin + first;
  }

  const Value* load_values(std::size_t first, std::size_t count, Value* buffer) const {
    if constexpr (kMayBeIndices) {
      if (layout == Layout::Unnumbered) {
        auto index = static_cast<u32>(begin + first);
        for (std::size_t i = 0; i < count; ++i) buffer[i] = std::bit_cast<Value>(index++);
        return buffer;
      }
    }
    return values + begin + first;
  }

  void store(std::size_t first, const Item* items, std::size_t count) const {
    if constexpr (kHasValues) {
      Value* const to = values + begin + first;
      for (std::size_t i = 0; i < count; ++i) to[i] = items[i].value;
    }
    if (!writes_keys()) return;
    Key* const to = keys + begin + first;
    for (std::size_t i = 0; i < count; ++i) to[i] = std::bit_cast<Key>(items[i].key);
  }
};

}  // namespace lockstep::sorting
