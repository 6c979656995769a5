// Hash maps, sets, multimaps and the join.
#include "lockstep/hash_map.h"
#include "lockstep/hash_multimap.h"
#include "selftest/check.h"
#include "selftest/inputs.h"

namespace lockstep::cli::selftest {
namespace {

using std::int32_t, std::int64_t, std::size_t, std::uint32_t, std::uint64_t, std::uint8_t;

// One table takes them in turn, so it has to grow.
constexpr size_t kTableSizes[] = {0, 1, 65, 4097, 70'001};

// Many repeat within a call, and many are in the calls with other seeds.
template <class Key>
std::vector<Key> keys_for(size_t size, uint64_t seed) {
  std::vector<Key> keys = numbers<Key>(size, size, seed);
  // A join would square the number of those at the edges.
  for (size_t i = 100; i < size; ++i) {
    if (keys[i] == 0 || keys[i] == ~Key{0} || static_cast<BitsOf<Key>>(keys[i]) << 1 == 0) {
      keys[i] = static_cast<Key>(i / 2);
    }
  }
  return keys;
}

template <class Table>
void add_entries(Answer& answer, const Table& table, const std::string& when) {
  const auto entries = table.entries();
  answer.add("keys after " + when, entries.keys);
  answer.add("values after " + when, entries.values);
}

template <class Key, class Value>
void map_as(const Device& device, Answer& answer) {
  HashMap<Key, Value> map(device);
  for (const size_t size : kTableSizes) {
    const std::string what = label<Key>(size);
    const std::vector<Value> values = numbers<Value>(size, size, 1);
    map.insert(keys_for<Key>(size, 2), values);
    map.insert_or_assign(keys_for<Key>(size, 3), values);
    map.erase(keys_for<Key>(size / 2, 4));
    add_entries(answer, map, what);

    std::vector<Value> found_values(size);
    std::vector<uint8_t> found(size);
    map.find(keys_for<Key>(size, 5), found_values, found);
    answer.add("values found for " + what, found_values);
    answer.add("flags found for " + what, found);
    map.contains(keys_for<Key>(size, 6), found);
    answer.add("contains " + what, found);
  }
}

void maps(const Device& device, Answer& answer) {
  map_as<uint32_t, uint32_t>(device, answer);
  map_as<int64_t, uint64_t>(device, answer);
}

template <class Key, class Value>
void group_as(const Device& device, Answer& answer) {
  for (const auto& [reduction, name] : {std::pair{Reduction::Sum, "sums of "},
                                        {Reduction::Min, "minima of "},
                                        {Reduction::Max, "maxima of "},
                                        {Reduction::Count, "counts of "}}) {
    HashMap<Key, Value> groups(device);
    for (const size_t size : kTableSizes) {
      groups.insert_or_reduce(numbers<Key>(size, size / 9 + 1, 7), numbers<Value>(size, size, 8),
                              reduction);
    }
    add_entries(answer, groups, name + label<Value>(groups.size()));
  }
}

void groups(const Device& device, Answer& answer) {
  group_as<uint32_t, int64_t>(device, answer);
  group_as<uint64_t, uint32_t>(device, answer);
}

void sets(const Device& device, Answer& answer) {
  HashSet<int32_t> set(device);
  for (const size_t size : kTableSizes) {
    set.insert(keys_for<int32_t>(size, 9));
    set.erase(keys_for<int32_t>(size / 2, 10));
    std::vector<uint8_t> found(size);
    set.contains(keys_for<int32_t>(size, 11), found);
    answer.add("contains " + label<int32_t>(size), found);
    answer.add("keys after " + label<int32_t>(size), set.entries());
  }
}

template <class Key, class Value>
void multimap_as(const Device& device, Answer& answer) {
  HashMultimap<Key, Value> multimap(device);
  for (const size_t size : kTableSizes) {
    const std::string what = label<Key>(size);
    multimap.insert(keys_for<Key>(size, 12), numbers<Value>(size, size, 13));
    const std::vector<Key> sought = keys_for<Key>(size, 14);
    std::vector<uint32_t> counts(size);
    multimap.count(sought, counts);
    answer.add("counts of " + what, counts);
    const Retrieved<Value> retrieved = multimap.retrieve(sought);
    answer.add("offsets of " + what, retrieved.offsets);
    answer.add("values of " + what, retrieved.values);
    multimap.erase(keys_for<Key>(size / 2, 15));
    add_entries(answer, multimap, what);
  }
}

void multimaps(const Device& device, Answer& answer) {
  multimap_as<uint32_t, uint32_t>(device, answer);
  multimap_as<int64_t, uint64_t>(device, answer);
}

template <class Key>
void join_as(const Device& device, Answer& answer) {
  for (const size_t size : kTableSizes) {
    const std::vector<Key> left = keys_for<Key>(size, 16);
    const IndexPairs pairs = inner_join(device, std::span(left), keys_for<Key>(size / 2 + 1, 17));
    answer.add("left indices of " + label<Key>(size), pairs.left);
    answer.add("right indices of " + label<Key>(size), pairs.right);
  }
}

void joins(const Device& device, Answer& answer) {
  join_as<uint32_t>(device, answer);
  join_as<int64_t>(device, answer);
}

// The keys of a group-by, and their number, go on to a join and a lookup without the host.
void in_one_batch(const Device& device, Answer& answer) {
  constexpr size_t kSize = 5003;
  const Buffer<uint32_t> keys(device, keys_for<uint32_t>(kSize, 18));
  Buffer<uint32_t> distinct(device, kSize), sums(device, kSize), distinct_count(device, 1);
  Buffer<uint32_t> left(device, kSize), right(device, kSize), pair_count(device, 1);
  Buffer<uint8_t> found(device, kSize);
  HashMap<uint32_t, uint32_t> map(device);

  Batch batch(device);
  map.insert_or_reduce(batch, keys, keys, Reduction::Sum);
  map.entries(batch, distinct, sums, distinct_count);
  inner_join(batch, keys, distinct, left, right, pair_count, {}, distinct_count);
  map.erase(batch, keys, kSize / 3);
  map.find(batch, keys, sums, found);
  batch.run();

  answer.add("number of pairs", pair_count.read());
  answer.add("left indices", left.read());
  answer.add("right indices", right.read());
  answer.add("sums", sums.read());
  answer.add("found", found.read());
}

}  // namespace

std::vector<Check> table_checks() {
  return {{"hash map", maps, 0x1edf54e2d7b9c575, true},
          {"hash map: group-by", groups, 0xc0941666283575a3},
          {"hash set", sets, 0x544cc7344d16603b},
          {"hash multimap", multimaps, 0x5d4cb1eff00ed233},
          {"join", joins, 0xc192e5128fc1d39a},
          {"tables in one batch", in_one_batch, 0xee1ac00619e412d0}};
}

}  // namespace lockstep::cli::selftest
