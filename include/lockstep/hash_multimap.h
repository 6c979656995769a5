#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "lockstep/hash_multimap_view.h"
#include "lockstep/table.h"

namespace lockstep {

/// The values of key i are `values[offsets[i]]` up to `values[offsets[i + 1]]`.
template <class Value>
struct Retrieved {
  std::vector<std::uint32_t> offsets;
  std::vector<Value> values;
};

/// Pair i joins the left key at `left[i]` with the right key at `right[i]`.
struct IndexPairs {
  std::vector<std::uint32_t> left;
  std::vector<std::uint32_t> right;
};

/// The same with 64-bit indices, in arrays that nothing had to zero first.
struct WideIndexPairs {
  std::unique_ptr<std::int64_t[]> left;
  std::unique_ptr<std::int64_t[]> right;
  std::size_t size = 0;
};

namespace detail {

class RawMultimap : public RawTable {
 protected:
  RawMultimap(const Device& device, TableShape shape, std::size_t size, Growth growth)
      : RawTable(Kind::Multimap, device, shape, size, growth) {}

  void insert_pairs(Batch* batch, TableArray keys, TableArray values, Count count = {});
  void count_values(Batch* batch, TableArray keys, TableArray counts, Count count = {}) const;
  void retrieve_values(TableArray keys, TableArray offsets,
                       const std::function<TableArray(std::size_t)>& make_values) const;
  void retrieve_values(Batch& batch, TableArray keys, TableArray offsets, TableArray values,
                       TableArray value_count, Count count) const;
};

// As `WideIndexPairs`, in pages that later results can reuse.
struct RecycledIndexPairs {
  std::shared_ptr<std::int64_t> left;
  std::shared_ptr<std::int64_t> right;
  std::size_t size = 0;
};

IndexPairs inner_join(const Device& device, TableArray left, TableArray right);
RecycledIndexPairs inner_join_recycled(const Device& device, TableArray left, TableArray right);
WideIndexPairs inner_join_wide(const Device& device, TableArray left, TableArray right);
void inner_join(Batch& batch, TableArray left, TableArray right, TableArray left_indices,
                TableArray right_indices, TableArray pair_count, Count left_count,
                Count right_count);

}  // namespace detail

/// Keeps every value of each key, in insertion order. Its size and capacity count values.
template <TableElement Key, TableElement Value>
class HashMultimap : public detail::RawMultimap {
 public:
  explicit HashMultimap(const Device& device, std::size_t expected_size = 0,
                        Growth growth = Growth::Automatic)
      : RawMultimap(device, {sizeof(Key), sizeof(Value), std::is_signed_v<Key>}, expected_size,
                    growth) {}

  void insert(std::span<const Key> keys, std::span<const Value> values) {
    insert_pairs(nullptr, keys, values);
  }

  void count(std::span<const Key> keys, std::span<std::uint32_t> counts) const {
    count_values(nullptr, keys, counts);
  }

  Retrieved<Value> retrieve(std::span<const Key> keys) const {
    Retrieved<Value> result;
    retrieve_values(keys, detail::sized(result.offsets, keys.size() + 1),
                    [&](std::size_t total) { return detail::sized(result.values, total); });
    return result;
  }

  /// Removes all the values of each key.
  void erase(std::span<const Key> keys) { erase_keys(nullptr, keys); }

  /// In ascending order of key, and then in insertion order.
  Entries<Key, Value> entries() const { return export_entries<Key, Value>(); }

  void insert(Batch& batch, const Buffer<Key>& keys, const Buffer<Value>& values,
              Count key_count = {}) {
    insert_pairs(&batch, keys, values, key_count);
  }

  void count(Batch& batch, const Buffer<Key>& keys, Buffer<std::uint32_t>& counts,
             Count key_count = {}) const {
    count_values(&batch, keys, counts, key_count);
  }

  /// `offsets` gets one element more than there are keys; keys past a count on the device get no
  /// values. The number of values is left in `value_count[0]`, even when they do not fit.
  void retrieve(Batch& batch, const Buffer<Key>& keys, Buffer<std::uint32_t>& offsets,
                Buffer<Value>& values, Buffer<std::uint32_t>& value_count,
                Count key_count = {}) const {
    retrieve_values(batch, keys, offsets, values, value_count, key_count);
  }

  void erase(Batch& batch, const Buffer<Key>& keys, Count key_count = {}) {
    erase_keys(&batch, keys, key_count);
  }

  void entries(Batch& batch, Buffer<Key>& keys, Buffer<Value>& values,
               Buffer<std::uint32_t>& entry_count) const {
    export_to(&batch, keys, values, entry_count);
  }

  /// As `HashMap::with_view`; `capacity` counts values.
  template <class Atomics = NativeAtomics, class Use>
  void with_view(std::size_t capacity, Use use, std::uint64_t seed = 0) {
    using View = HashMultimapView<Key, Value, Atomics>;
    const auto loan = lend_to_view(capacity);
    std::vector<typename View::Node> nodes(capacity);
    std::vector<std::uint32_t> buckets(capacity + 1);
    std::uint64_t nodes_taken = 0;
    const View view(buckets.data(), buckets.size(), nodes.data(), nodes.size(), &nodes_taken, seed);
    Entries<Key, Value> all = entries();
    for (std::size_t i = 0; i < all.keys.size(); ++i) view.insert(all.keys[i], all.values[i]);
    use(view);

    all = {};
    view.for_each([&](Key key, Value value) {
      all.keys.push_back(key);
      all.values.push_back(value);
    });
    // A view gives each key's newest value first.
    std::ranges::reverse(all.keys);
    std::ranges::reverse(all.values);
    replace_contents([&] { insert(all.keys, all.values); });
  }
};

/// Every pair of equal keys, in ascending order of left index and then of right index. The table
/// is built from `right`, so put the shorter side there.
template <TableElement Key>
IndexPairs inner_join(const Device& device, std::span<Key> left,
                      std::span<const std::type_identity_t<Key>> right) {
  return detail::inner_join(device, left, right);
}

template <TableElement Key>
WideIndexPairs inner_join_wide(const Device& device, std::span<Key> left,
                               std::span<const std::type_identity_t<Key>> right) {
  return detail::inner_join_wide(device, left, right);
}

/// Leaves the number of pairs in `pair_count[0]`, even when they do not fit.
template <TableElement Key>
void inner_join(Batch& batch, const Buffer<Key>& left, const Buffer<Key>& right,
                Buffer<std::uint32_t>& left_indices, Buffer<std::uint32_t>& right_indices,
                Buffer<std::uint32_t>& pair_count, Count left_count = {}, Count right_count = {}) {
  detail::inner_join(batch, left, right, left_indices, right_indices, pair_count, left_count,
                     right_count);
}

}  // namespace lockstep
