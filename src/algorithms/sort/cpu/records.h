// A range of the caller's keys, with whatever must move along with them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "algorithms/sort/cpu/words.h"
#include "algorithms/sort/cpu/workspace.h"

namespace lockstep::sorting {

// Keys are read in blocks of this many, which stay in the first-level cache.
inline constexpr std::size_t kBlockKeys = 256;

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

// An argsort never writes keys, so its records are not simply two arrays.
enum class Layout {
  InPlace,
  Unnumbered,  // The keys are where they started, and the indices are yet to be written.
  Numbered,    // The indices are written, and lead to the keys.
};

template <class KeyWord, std::size_t ValueBytes>
struct Records {
  using Key = KeyWord;
  using Value = AnyValue<ValueBytes>;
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
        for (std::size_t i = 0; i < count; ++i) buffer[i] = keys[indices[i].bits];
        return buffer;
      }
    }
    return keys + begin + first;
  }

  const Value* load_values(std::size_t first, std::size_t count, Value* buffer) const {
    if constexpr (kMayBeIndices) {
      if (layout == Layout::Unnumbered) {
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
        prefetch<kStep * sizeof(Field)>(to + done, 32 * kLineBytes);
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
