#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "lockstep/hash_view.h"
#include "lockstep/table.h"

namespace lockstep {

/// Sums wrap around. `Count` adds one for each item; its values are not read, and may be empty.
enum class Reduction { Sum, Min, Max, Count };

namespace detail {

class RawMap : public RawTable {
 protected:
  RawMap(const Device& device, TableShape shape, std::size_t size, Growth growth)
      : RawTable(Kind::Map, device, shape, size, growth) {}

  void insert_pairs(Batch* batch, TableArray keys, TableArray values, Count count = {});
  void assign_pairs(Batch* batch, TableArray keys, TableArray values, Count count = {});
  // The values may have 32 bits where the table's have 64.
  void reduce_pairs(Batch* batch, TableArray keys, TableArray values, Reduction reduction,
                    bool signed_values, Count count = {});
  void find_keys(Batch* batch, TableArray keys, TableArray values, TableArray found,
                 Count count = {}) const;
};

}  // namespace detail

/// A table that stays on its device. Each call gives the result of taking its items one at a time,
/// in order. Each also has a form that records into a `Batch`; see docs/hash-tables.md.
template <TableElement Key, TableElement Value>
class HashMap : public detail::RawMap {
 public:
  explicit HashMap(const Device& device, std::size_t expected_size = 0,
                   Growth growth = Growth::Automatic)
      : RawMap(device, {sizeof(Key), sizeof(Value), std::is_signed_v<Key>}, expected_size, growth) {
  }

  /// The first value for a key stays.
  void insert(std::span<const Key> keys, std::span<const Value> values) {
    insert_pairs(nullptr, keys, values);
  }

  /// The last value for a key stays.
  void insert_or_assign(std::span<const Key> keys, std::span<const Value> values) {
    assign_pairs(nullptr, keys, values);
  }

  /// Combines each value with the one that its key has: a group-by.
  void insert_or_reduce(std::span<const Key> keys, std::span<const Value> values,
                        Reduction reduction) {
    reduce_pairs(nullptr, keys, values, reduction, std::is_signed_v<Value>);
  }

  /// `found` gets 1 or 0, and a missing key's value is 0.
  void find(std::span<const Key> keys, std::span<Value> values,
            std::span<std::uint8_t> found) const {
    find_keys(nullptr, keys, values, found);
  }

  void contains(std::span<const Key> keys, std::span<std::uint8_t> found) const {
    find_keys(nullptr, keys, {}, found);
  }

  void erase(std::span<const Key> keys) { erase_keys(nullptr, keys); }

  /// In ascending order of key.
  Entries<Key, Value> entries() const { return export_entries<Key, Value>(); }

  void insert(Batch& batch, const Buffer<Key>& keys, const Buffer<Value>& values,
              Count count = {}) {
    insert_pairs(&batch, keys, values, count);
  }

  void insert_or_assign(Batch& batch, const Buffer<Key>& keys, const Buffer<Value>& values,
                        Count count = {}) {
    assign_pairs(&batch, keys, values, count);
  }

  void insert_or_reduce(Batch& batch, const Buffer<Key>& keys, const Buffer<Value>& values,
                        Reduction reduction, Count count = {}) {
    reduce_pairs(&batch, keys, values, reduction, std::is_signed_v<Value>, count);
  }

  void find(Batch& batch, const Buffer<Key>& keys, Buffer<Value>& values,
            Buffer<std::uint8_t>& found, Count count = {}) const {
    find_keys(&batch, keys, values, found, count);
  }

  void contains(Batch& batch, const Buffer<Key>& keys, Buffer<std::uint8_t>& found,
                Count count = {}) const {
    find_keys(&batch, keys, {}, found, count);
  }

  void erase(Batch& batch, const Buffer<Key>& keys, Count count = {}) {
    erase_keys(&batch, keys, count);
  }

  /// Leaves the number of entries in `entry_count[0]`, even when they do not fit.
  void entries(Batch& batch, Buffer<Key>& keys, Buffer<Value>& values,
               Buffer<std::uint32_t>& entry_count) const {
    export_to(&batch, keys, values, entry_count);
  }

  /// Calls `use(view)` on a copy of the entries in host memory, with room for `capacity` keys, and
  /// then takes the view's contents. If anything throws, the table stays as it was. `seed` is the
  /// view's.
  template <class Atomics = NativeAtomics, class Use>
  void with_view(std::size_t capacity, Use use, std::uint64_t seed = 0) {
    using View = HashMapView<Key, Value, Atomics>;
    const auto loan = lend_to_view(capacity);
    std::vector<typename View::Slot> slots(View::slots_for(capacity));
    const View view(slots.data(), slots.size(), seed);
    Entries<Key, Value> all = entries();
    for (std::size_t i = 0; i < all.keys.size(); ++i) view.insert(all.keys[i], all.values[i]);
    use(view);

    all = {};
    view.for_each([&](Key key, Value value) {
      all.keys.push_back(key);
      all.values.push_back(value);
    });
    replace_contents([&] { insert(all.keys, all.values); });
  }
};

/// A `HashMap` without values.
template <TableElement Key>
class HashSet : public detail::RawMap {
 public:
  explicit HashSet(const Device& device, std::size_t expected_size = 0,
                   Growth growth = Growth::Automatic)
      : RawMap(device, {sizeof(Key), 0, std::is_signed_v<Key>}, expected_size, growth) {}

  void insert(std::span<const Key> keys) { insert_pairs(nullptr, keys, {}); }

  void contains(std::span<const Key> keys, std::span<std::uint8_t> found) const {
    find_keys(nullptr, keys, {}, found);
  }

  void erase(std::span<const Key> keys) { erase_keys(nullptr, keys); }

  /// In ascending order.
  std::vector<Key> entries() const {
    std::vector<Key> keys;
    export_to(nullptr, detail::sized(keys, size()), {});
    return keys;
  }

  void insert(Batch& batch, const Buffer<Key>& keys, Count count = {}) {
    insert_pairs(&batch, keys, {}, count);
  }

  void contains(Batch& batch, const Buffer<Key>& keys, Buffer<std::uint8_t>& found,
                Count count = {}) const {
    find_keys(&batch, keys, {}, found, count);
  }

  void erase(Batch& batch, const Buffer<Key>& keys, Count count = {}) {
    erase_keys(&batch, keys, count);
  }

  void entries(Batch& batch, Buffer<Key>& keys, Buffer<std::uint32_t>& entry_count) const {
    export_to(&batch, keys, {}, entry_count);
  }

  template <class Atomics = NativeAtomics, class Use>
  void with_view(std::size_t capacity, Use use, std::uint64_t seed = 0) {
    using View = HashSetView<Key, Atomics>;
    const auto loan = lend_to_view(capacity);
    std::vector<typename View::Slot> slots(View::slots_for(capacity));
    const View view(slots.data(), slots.size(), seed);
    std::vector<Key> keys = entries();
    for (const Key key : keys) view.insert(key);
    use(view);

    keys.clear();
    view.for_each([&](Key key) { keys.push_back(key); });
    replace_contents([&] { insert(keys); });
  }
};

}  // namespace lockstep
