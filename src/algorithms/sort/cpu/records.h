// A range of the caller's keys, with their values or indices.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "algorithms/sort/cpu/words.h"
#include "algorithms/sort/cpu/workspace.h"

namespace lockstep::sorting {

// The caller's values may have any type and alignment.
template <std::size_t Size>
struct [[gnu::packed, gnu::may_alias]] AnyValue {
  std::conditional_t<Size == 8, u64, u32> bits;
};

template <class Key, std::size_t ValueBytes>
struct [[gnu::packed]] Record {
  Key key;
  decltype(AnyValue<ValueBytes>::bits) value;
};

template <class Key>
struct Record<Key, 0> {
  Key key;
};

// An argsort must leave the keys untouched, so it permutes only indices and reads keys through
// them.
enum class Layout {
  InPlace,
  IndicesImplicit,  // No index is written yet: record i has key i.
  IndicesStored,    // Record i has the key at the index `values[i]`.
};

template <class KeyWord, std::size_t ValueBytes>
struct Records {
  using Key = KeyWord;
  using Value = AnyValue<ValueBytes>;
  using Item = Record<Key, ValueBytes>;
  static constexpr bool kHasValues = ValueBytes != 0;
  static constexpr bool kMayBeIndices = ValueBytes == sizeof(u32);

  Key* keys;  // Both point to the start of the segment, since indices are relative to it.
  Value* values;
  std::size_t begin;
  std::size_t size;
  Layout layout;

  bool writes_keys() const { return !kMayBeIndices || layout == Layout::InPlace; }

  // The subrange from `first` on, as it will be laid out once `store` has written it.
  Records stored_part(std::size_t first, std::size_t count) const {
    return {keys, values, begin + first, count, writes_keys() ? layout : Layout::IndicesStored};
  }

  // These two return a pointer into the arrays if the data is contiguous there, and otherwise fill
  // `buffer` and return that.
  const Key* load_keys(std::size_t first, std::size_t count, Key* buffer) const {
    if constexpr (kMayBeIndices) {
      if (layout == Layout::IndicesStored) {
        const Value* indices = values + begin + first;
        for (std::size_t i = 0; i < count; ++i) buffer[i] = keys[indices[i].bits];
        return buffer;
      }
    }
    return keys + begin + first;
  }

  const Value* load_values(std::size_t first, std::size_t count, Value* buffer) const {
    if constexpr (kMayBeIndices) {
      if (layout == Layout::IndicesImplicit) {
        auto index = static_cast<u32>(begin + first);
        for (std::size_t i = 0; i < count; ++i) buffer[i].bits = index++;
        return buffer;
      }
    }
    return values + begin + first;
  }

  void store(std::size_t first, const Item* items, std::size_t count) const {
    constexpr std::size_t kStep = 32;
    const auto store_field = [&](auto* to, auto field_of) {
      using Field = std::remove_pointer_t<decltype(to)>;
      for (std::size_t done = 0; done < count; done += kStep) {
        prefetch<kStep * sizeof(Field)>(to + done, 32 * kCacheLineBytes);
        const std::size_t end = std::min(count, done + kStep);
        for (std::size_t i = done; i < end; ++i) to[i] = Field{field_of(items[i])};
      }
    };
    if constexpr (kHasValues)
      store_field(values + begin + first, [](const Item& item) { return item.value; });
    if (writes_keys()) store_field(keys + begin + first, [](const Item& item) { return item.key; });
  }
};

}  // namespace lockstep::sorting
