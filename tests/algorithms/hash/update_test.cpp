// Calls that are large enough for a GPU to partition their rows, or to merge workgroups' caches.
#include "algorithms/hash/inputs.h"
#include "algorithms/hash/kernels/update_args.h"

namespace lockstep::testing {
namespace {

using Words = std::vector<u32>;

constexpr std::size_t kPartitionedRows = 5000;

// Keys from all of the universe, so that few repeat.
template <class T>
std::vector<T> draw_evenly(std::mt19937_64& random, const std::vector<T>& universe,
                           std::size_t count) {
  std::vector<T> drawn(count);
  for (T& value : drawn) value = universe[random() % universe.size()];
  return drawn;
}

template <class Key, class Value>
void expect_large_inserts_match(std::size_t rows, int calls) {
  std::mt19937_64 random(test_seed() + rows);
  const std::vector<Key> universe = awkward_universe<Key>(2 * rows);
  HashMap<Key, Value> map(test_device());
  reference::Map<Key, Value> expected;
  for (int call = 0; call < calls; ++call) {
    std::vector<Key> keys = draw_evenly(random, universe, rows + call);
    // A hot key overflows its part.
    for (std::size_t i = 0; call >= 4 && i < keys.size(); i += 2) keys[i] = keys[1];
    const std::vector<Value> values = random_values<Value>(keys.size(), call);
    const std::vector<Key> erased = draw_evenly(random, universe, call == 0 ? 0 : rows / 2);
    const auto apply = [&](auto& table) {
      table.erase(erased);
      call % 2 == 0 ? table.insert(keys, values) : table.insert_or_assign(keys, values);
    };
    apply(map);
    apply(expected);
    ASSERT_TRUE(same_entries(map, expected)) << "call " << call;
  }
  EXPECT_TRUE(same_answers(map, expected, draw_evenly(random, universe, kPartitionedRows)));
}

TEST(HashMap, LargeInsertsMatchTheReference) {
  expect_large_inserts_match<u32, u32>(kPartitionedRows, 6);
  expect_large_inserts_match<i32, i64>(kPartitionedRows, 6);
  expect_large_inserts_match<u64, i32>(kPartitionedRows, 6);
  expect_large_inserts_match<i64, u64>(kPartitionedRows, 6);
}

TEST(HashMap, TakesAnInsertThatNeedsTwoPartitions) {
  expect_large_inserts_match<u64, u64>(200'000, 1);
}

template <class Key>
void expect_large_set_inserts_match() {
  std::mt19937_64 random(test_seed());
  const std::vector<Key> universe = awkward_universe<Key>(2 * kPartitionedRows);
  HashSet<Key> set(test_device());
  reference::Map<Key, Key> expected;
  for (int call = 0; call < 2; ++call) {
    const std::vector<Key> keys = draw_evenly(random, universe, kPartitionedRows);
    set.insert(keys);
    expected.insert(keys, keys);
    ASSERT_TRUE(same_elements(set.entries(), expected.entries().keys));
  }
}

TEST(HashMap, LargeInsertsIntoSetsMatchTheReference) {
  expect_large_set_inserts_match<u32>();
  expect_large_set_inserts_match<i64>();
}

TEST(HashMap, LargeInsertsThatFailChangeNothing) {
  const Words held = counting<u32>(kPartitionedRows);
  HashMap<u32, u32> map(test_device(), kPartitionedRows + 10, Growth::Fixed);
  const Buffer<u32> on_device(test_device(), held);
  const Buffer<u32> too_many(test_device(), Words{kPartitionedRows + 1});
  Batch batch(test_device());
  map.insert(batch, on_device, on_device, too_many);
  EXPECT_TRUE(throws(Error::Kind::Capacity, "count on the device", [&] { batch.run(); }));
  EXPECT_EQ(map.entries().keys, Words{});

  const Buffer<u32> most(test_device(), Words{kPartitionedRows - 1});
  map.insert(batch, on_device, on_device, most);
  batch.run();
  EXPECT_TRUE(throws(Error::Kind::Capacity, "capacity, so none was added",
                     [&] { map.insert_or_assign(counting<u32>(kPartitionedRows, 11), held); }));
  EXPECT_EQ(map.entries().keys, counting<u32>(kPartitionedRows - 1));
  EXPECT_EQ(map.entries().values, counting<u32>(kPartitionedRows - 1));
  map.insert_or_assign(counting<u32>(kPartitionedRows, 10), held);
  EXPECT_EQ(map.size(), kPartitionedRows + 10);
}

// Among them are the keys that a workgroup's cache cannot hold.
template <class Key>
std::vector<Key> group_keys(std::size_t count) {
  const u64 salt = kernels::cache_salt(hashing::key_seed());
  std::vector<Key> keys = {static_cast<Key>(salt), static_cast<Key>(salt << 32 | 5)};
  for (const Key key : awkward_universe<Key>(count)) keys.push_back(key);
  // Wide keys that share a word meet in one slot's claims.
  for (std::size_t i = 60; sizeof(Key) == 8 && i < keys.size(); i += 2) {
    keys[i] = static_cast<Key>(keys[i - 1] ^ u64{i} << 32);
  }
  keys.resize(count);
  return keys;
}

template <class Key, class Value>
void expect_group_bys_match(std::size_t groups, Growth growth) {
  SCOPED_TRACE(std::to_string(groups) + " groups");
  std::mt19937_64 random(test_seed() + groups);
  const std::vector<Key> universe = group_keys<Key>(groups);
  // Many share their high word.
  std::vector<Value> all_values = awkward_universe<Value>(20);
  for (const Value value : counting<Value>(100)) all_values.push_back(all_values[9] ^ value);
  HashMap<Key, Value> map(test_device(), groups, growth);
  reference::Map<Key, Value> expected;
  for (const Reduction reduction :
       {Reduction::Min, Reduction::Max, Reduction::Sum, Reduction::Count}) {
    const std::vector<Key> keys = draw_evenly(random, universe, 4500);
    const std::vector<Value> values = draw_evenly(random, all_values, keys.size());
    map.insert_or_reduce(keys, values, reduction);
    expected.insert_or_reduce(keys, values, reduction);
    ASSERT_TRUE(same_entries(map, expected)) << static_cast<int>(reduction);
  }
}

TEST(HashMap, GroupBysMatchTheReference) {
  for (const std::size_t groups : {4, 100, 20'000}) {
    expect_group_bys_match<u32, i32>(groups, Growth::Fixed);
    expect_group_bys_match<i64, i64>(groups, Growth::Fixed);
    expect_group_bys_match<i32, u64>(groups, Growth::Automatic);
    expect_group_bys_match<u64, u32>(groups, Growth::Automatic);
  }
}

TEST(HashMap, AGroupByFarPastItsBoundChangesNothing) {
  for (const u32 bound : {1u, 300u, 20'000u}) {
    HashMap<u32, i64> map(test_device(), bound, Growth::Fixed);
    map.insert({{0}}, {{-7}});
    EXPECT_TRUE(throws(Error::Kind::Capacity, "capacity, so none was added", [&] {
      map.insert_or_reduce(counting<u32>(40'000), counting<i64>(40'000), Reduction::Max);
    }));
    EXPECT_EQ(map.entries().values, std::vector<i64>{-7});
  }
}

// As Python's group-by uses it.
class WideningMap : public HashMap<u32, i64> {
 public:
  using HashMap::HashMap;

  template <class Narrow>
  void reduce(const Words& keys, const std::vector<Narrow>& values, Reduction reduction) {
    reduce_pairs(nullptr, std::span(keys), std::span(values), reduction, std::is_signed_v<Narrow>);
  }
};

TEST(HashMap, NarrowValuesWidenByTheirSign) {
  WideningMap map(test_device());
  map.reduce(Words(3000, 1), std::vector<i32>(3000, -2'000'000), Reduction::Sum);
  map.reduce(Words(3000, 2), Words(3000, 4'000'000'000), Reduction::Sum);
  map.reduce({3, 3}, std::vector<i32>{5, -1}, Reduction::Min);
  EXPECT_EQ(map.entries().values, (std::vector<i64>{-6'000'000'000, 12'000'000'000'000, -1}));
}

template <class Key>
void expect_large_joins_match() {
  std::vector<Key> right = counting<Key>(kPartitionedRows, 0, 7);
  const std::vector<Key> left = counting<Key>(3000, 0, 17);
  // Distinct keys, one repeat, and so many that a part overflows.
  for (const std::size_t repeats : {0, 1, 2500}) {
    std::fill_n(right.rbegin(), repeats, left[7]);
    const IndexPairs pairs = inner_join(test_device(), std::span(left), right);
    const IndexPairs expected = reference::inner_join(left, right);
    EXPECT_TRUE(same_elements(pairs.left, expected.left)) << repeats;
    EXPECT_TRUE(same_elements(pairs.right, expected.right)) << repeats;
  }
}

TEST(HashJoin, LargeInsertsOfRightKeysMatchTheReference) {
  expect_large_joins_match<u32>();
  expect_large_joins_match<i64>();
}

}  // namespace
}  // namespace lockstep::testing
