// What the hash tables have in common.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "lockstep/batch.h"

namespace lockstep {

/// Keys and values. No value is reserved.
template <class T>
concept TableElement = std::integral<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

/// The most entries that a table holds, and the most keys that one call on it takes.
inline constexpr std::size_t kMaxTableEntries = std::size_t{1} << 30;

enum class Growth {
  Automatic,  ///< The size given to the constructor is a hint.
  Fixed,      ///< It is a capacity. A call that would pass it throws, and adds nothing.
};

template <class Key, class Value>
struct Entries {
  std::vector<Key> keys;
  std::vector<Value> values;
};

namespace hashing {
class Table;
}

namespace detail {

struct TableShape {
  std::size_t key_bytes;
  std::size_t value_bytes;  // Zero for a set.
  bool signed_keys;
};

// An argument in host memory or in a buffer. By default it is absent.
struct TableArray {
  TableArray() = default;
  template <class T>
  TableArray(std::span<T> span) : host(span.data()), size(span.size()), element_bytes(sizeof(T)) {}
  template <class T>
  TableArray(const Buffer<T>& on_device)
      : buffer(&on_device), size(on_device.size()), element_bytes(sizeof(T)) {}

  const void* host = nullptr;
  const RawBuffer* buffer = nullptr;
  std::size_t size = 0;
  std::size_t element_bytes = 0;
};

void advise_huge_pages(void* memory, std::size_t bytes);

// Sizes a result that is about to be filled. In small pages, its faults would outlast the work.
template <class T>
TableArray sized(std::vector<T>& result, std::size_t size) {
  result.reserve(size);
  advise_huge_pages(result.data(), size * sizeof(T));
  result.resize(size);
  return std::span(result);
}

/// The part of a table that does not depend on its types. Below, a null batch means host memory.
class RawTable {
 public:
  RawTable(RawTable&&) noexcept = default;
  RawTable& operator=(RawTable&&) noexcept = default;

  /// Steps in a batch count once the batch has run.
  std::size_t size() const;
  /// What the table has allocated on its device.
  std::size_t memory_bytes() const;
  /// Makes the table as it was when constructed.
  void clear();

 protected:
  enum class Kind { Map, Multimap };

  RawTable(Kind kind, const Device& device, TableShape shape, std::size_t size, Growth growth);
  ~RawTable() = default;

  hashing::Table& table() const;
  void erase_keys(Batch* batch, TableArray keys, Count count = {});
  void export_to(Batch* batch, TableArray keys, TableArray values,
                 TableArray entry_count = {}) const;

  template <class Key, class Value>
  Entries<Key, Value> export_entries() const {
    Entries<Key, Value> all;
    export_to(nullptr, sized(all.keys, size()), sized(all.values, size()));
    return all;
  }

  // Checks that a view of this capacity can take the entries. Changes to the table, which the view
  // would overwrite, are refused for as long as the result lives.
  std::shared_ptr<const void> lend_to_view(std::size_t capacity) const;
  // Like `clear`, but the table takes what `fill` puts in an empty one, or stays as it is.
  void replace_contents(const std::function<void()>& fill);

 private:
  Kind kind_;
  std::shared_ptr<hashing::Table> table_;
};

}  // namespace detail
}  // namespace lockstep
