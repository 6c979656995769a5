#include <thread>

#include "algorithms/hash/inputs.h"

namespace lockstep::testing {
namespace {

using Kind = Error::Kind;
using Words = std::vector<u32>;
using Flags = std::vector<u8>;

template <class Table, class Key>
Flags contains(const Table& table, const std::vector<Key>& keys) {
  Flags found(keys.size(), 99);
  table.contains(keys, found);
  return found;
}

template <class Key, class Value>
void expect_random_calls_match(const Device& device, int calls, std::size_t most_items) {
  std::mt19937_64 random(test_seed() + most_items);
  const std::vector<Key> all_keys = awkward_universe<Key>(2 * most_items);
  const std::vector<Value> all_values = awkward_universe<Value>(most_items);
  HashMap<Key, Value> map(device);
  reference::Map<Key, Value> expected;
  for (int call = 0; call < calls; ++call) {
    const std::vector<Key> keys = draw(random, all_keys, draw_size(random, most_items));
    const std::vector<Value> values = draw(random, all_values, keys.size());
    const u64 choice = random() % 8;
    const auto apply = [&](auto& table) {
      if (choice < 4) return table.insert_or_reduce(keys, values, static_cast<Reduction>(choice));
      if (choice == 4) return table.insert(keys, values);
      if (choice == 5) return table.insert_or_assign(keys, values);
      table.erase(keys);
    };
    apply(map);
    apply(expected);
    ASSERT_EQ(map.size(), expected.map.size()) << "call " << call << " of kind " << choice;
    ASSERT_TRUE(same_answers(map, expected, all_keys)) << "call " << call << " of kind " << choice;
  }
  EXPECT_TRUE(same_entries(map, expected));
  EXPECT_TRUE(same_elements(contains(map, all_keys), expected.contains(all_keys)));
}

TEST(HashMap, RandomCallsMatchTheReference) {
  expect_random_calls_match<u32, u32>(test_device(), 60, 600);
  expect_random_calls_match<i32, i64>(test_device(), 60, 600);
  expect_random_calls_match<u64, i32>(test_device(), 60, 600);
  expect_random_calls_match<i64, u64>(test_device(), 60, 600);
}

TEST(HashMap, LargeCallsMatchAtAnyThreadCount) {
  for (const unsigned threads : on_cpu() ? std::vector{1u, 3u, 40u} : std::vector{1u}) {
    expect_random_calls_match<u32, i32>(open_test_device({.threads = threads}), 12, 30'000);
  }
}

template <class Key>
void expect_random_set_calls_match() {
  std::mt19937_64 random(test_seed());
  const std::vector<Key> all_keys = awkward_universe<Key>(1000);
  HashSet<Key> set(test_device());
  reference::Map<Key, Key> expected;
  for (int call = 0; call < 30; ++call) {
    const std::vector<Key> keys = draw(random, all_keys, draw_size(random, 700));
    if (random() % 3 != 0) {
      set.insert(keys);
      expected.insert(keys, keys);
    } else {
      set.erase(keys);
      expected.erase(keys);
    }
    ASSERT_TRUE(same_elements(contains(set, all_keys), expected.contains(all_keys))) << call;
  }
  EXPECT_TRUE(same_elements(set.entries(), expected.entries().keys));
}

TEST(HashMap, SetsMatchTheReference) {
  expect_random_set_calls_match<i32>();
  expect_random_set_calls_match<u64>();
}

TEST(HashMap, TheFirstInsertAndTheLastAssignWin) {
  HashMap<i32, i32> map(test_device());
  map.insert({{-1, 0, -1, 0}}, {{0, -1, 7, 8}});
  map.insert({{0}}, {{9}});
  EXPECT_EQ(map.entries().keys, (std::vector{-1, 0}));
  EXPECT_EQ(map.entries().values, (std::vector{0, -1}));
  map.insert_or_assign({{5, 0, 5, 0}}, {{1, 2, 3, 4}});
  EXPECT_EQ(map.entries().values, (std::vector{0, 4, 3}));
}

TEST(HashMap, WideReductionsCarryAndCompareAcrossWords) {
  const std::vector<i64> values = {0xFFFFFFFF, 0x100000000, -0x100000001, -0x100000002,
                                   0x1000000FF};
  const auto reduced = [&](Reduction reduction) {
    HashMap<u32, i64> map(test_device());
    map.insert_or_reduce(Words(values.size(), 7), values, reduction);
    return map.entries().values.at(0);
  };
  EXPECT_EQ(reduced(Reduction::Sum), 0x1000000FB);
  EXPECT_EQ(reduced(Reduction::Min), -0x100000002);
  EXPECT_EQ(reduced(Reduction::Max), 0x1000000FF);
  EXPECT_EQ(reduced(Reduction::Count), 5);
}

TEST(HashMap, ANarrowSumWrapsBeforeItIsCompared) {
  const Words keys = special_values<u32>();
  HashMap<u32, u32> map(test_device());
  map.insert(keys, Words(keys.size(), ~0u));
  map.insert_or_reduce(keys, Words(keys.size(), 2), Reduction::Sum);
  map.insert_or_reduce(keys, Words(keys.size(), 5), Reduction::Max);
  EXPECT_EQ(map.entries().values, Words(keys.size(), 5));
}

TEST(HashMap, AKeyBehindAnErasedOneIsNotInsertedTwice) {
  // Enough to pass several cache lines, and the end of the table.
  const Words keys = colliding_keys<u32>(30);
  HashMap<u32, u32> map(test_device(), 100);
  for (const u32 key : keys) map.insert({{key}}, {{1}});
  for (std::size_t erased = 1; erased < keys.size(); ++erased) {
    map.erase({{keys[erased - 1]}});
    const Words rest(keys.begin() + static_cast<long>(erased), keys.end());
    map.insert(rest, Words(rest.size(), 2));
    ASSERT_EQ(map.size(), rest.size());
  }
  EXPECT_EQ(map.entries().values, Words{1});
  map.erase({{keys.back()}});
  EXPECT_EQ(contains(map, keys), Flags(keys.size(), 0));
}

TEST(HashMap, AFullTableFindsNoMissingKeyAndRefusesAWholeBatch) {
  for (const u32 capacity : {0u, 1u, 1000u}) {
    HashMap<u32, u32> map(test_device(), capacity, Growth::Fixed);
    const Words keys = counting<u32>(capacity);
    map.insert(keys, keys);
    EXPECT_EQ(contains(map, counting<u32>(500, capacity)), Flags(500, 0));

    const Words one_more = counting<u32>(capacity + 1);
    EXPECT_TRUE(throws(Kind::Capacity, "capacity, so none was added",
                       [&] { map.insert_or_assign(one_more, Words(one_more.size(), 5)); }));
    EXPECT_EQ(map.entries().keys, keys);
    EXPECT_EQ(map.entries().values, keys);
  }
}

TEST(HashMap, AFixedCapacityCountsOnlyDistinctNewKeys) {
  HashMap<u32, u32> map(test_device(), 3, Growth::Fixed);
  Words keys(on_cpu() ? 600'000 : 6000);
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = i % 3;
  map.insert_or_reduce(keys, {}, Reduction::Count);
  map.erase({{1}});
  keys.back() = 3;
  EXPECT_TRUE(throws(Kind::Capacity, "capacity", [&] { map.insert(keys, keys); }));
  map.insert({{0, 3, 3}}, {{8, 9, 10}});
  const auto third = static_cast<u32>(keys.size() / 3);
  EXPECT_EQ(map.entries().values, (Words{third, third, 9}));
}

TEST(HashMap, TakesAMillionInsertsOfOneKey) {
  const Words keys(1'000'000, ~0u);
  HashMap<u32, u64> map(test_device());
  map.insert(keys, counting<u64>(keys.size(), 5));
  EXPECT_EQ(map.entries().values, std::vector<u64>{5});
  map.insert_or_reduce(keys, counting<u64>(keys.size()), Reduction::Sum);
  EXPECT_EQ(map.entries().values, std::vector<u64>{5 + 499'999'500'000});
  map.insert({{1}}, {{1}});
  EXPECT_LT(map.memory_bytes(), 1u << 20);
}

TEST(HashMap, ChurnKeepsMemoryBounded) {
  for (const Growth growth : {Growth::Automatic, Growth::Fixed}) {
    HashMap<u32, u32> map(test_device(), 400, growth);
    const std::size_t bytes = map.memory_bytes();
    for (u32 round = 1; round <= 100; ++round) {
      map.insert(counting<u32>(200, 200 * round), Words(200, round));
      map.erase(counting<u32>(200, 200 * round - 200));
      ASSERT_EQ(map.size(), 200u);
      ASSERT_LE(map.memory_bytes(), 2 * bytes);
    }
    EXPECT_EQ(map.entries().keys, counting<u32>(200, 20'000));
  }
}

TEST(HashMap, StaysUnderTwentyBytesAnEntry) {
  HashMap<u32, u32> map(test_device());
  for (u32 first = 0; first < 100'000; first += 5000) {
    map.insert(counting<u32>(5000, first), Words(5000));
    EXPECT_LT(map.memory_bytes(), 20 * map.size());
  }
}

TEST(HashMap, ThreadsMayReadAtOnce) {
  const Words keys = counting<u32>(3000);
  HashSet<u32> set(test_device());
  set.insert(keys);
  Flags from_other_thread;
  std::thread other([&] { from_other_thread = contains(set, keys); });
  EXPECT_EQ(contains(set, keys), Flags(keys.size(), 1));
  other.join();
  EXPECT_EQ(from_other_thread, Flags(keys.size(), 1));
}

TEST(HashMap, ClearEmptiesItAndKeepsItsCapacity) {
  HashSet<u32> set(test_device(), 2, Growth::Fixed);
  set.insert({{1, 2}});
  set.clear();
  EXPECT_EQ(set.entries(), Words{});
  set.insert({{3, 4}});
  EXPECT_TRUE(throws(Kind::Capacity, "capacity", [&] { set.insert({{5}}); }));
}

TEST(HashMap, LendsItsEntriesToAView) {
  HashMap<u32, i64> map(test_device(), 3, Growth::Fixed);
  map.insert({{0, 1}}, {{-5, 6}});
  map.with_view(10, [&](auto view) {
    i64 value = 0;
    EXPECT_TRUE(view.find(0, value));
    view.insert(7, value);
    view.erase(1);
    EXPECT_TRUE(throws(Kind::InvalidArgument, "in use", [&] { map.erase({{0}}); }));
  });
  EXPECT_TRUE(throws(Kind::Capacity, "less than the 2", [&] { map.with_view(1, [](auto) {}); }));
  EXPECT_TRUE(throws(Kind::Capacity, "capacity", [&] {
    map.with_view(10, [](auto view) {
      for (const u32 key : {8, 9}) view.insert(key, 1);
    });
  }));
  EXPECT_EQ(map.entries().keys, (Words{0, 7}));
  EXPECT_EQ(map.entries().values, (std::vector<i64>{-5, -5}));

  HashSet<i32> set(test_device());
  set.insert({{4}});
  set.with_view(2, [](auto view) { view.insert(-1); });
  EXPECT_EQ(set.entries(), (std::vector{-1, 4}));
}

TEST(HashMap, RefusesBadArguments) {
  HashMap<u32, u32> map(test_device());
  Words words = {1, 2, 3};
  Flags found(3);
  EXPECT_TRUE(
      throws(Kind::InvalidArgument, "3 keys but 1 values", [&] { map.insert(words, {{1}}); }));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "3 keys but 0 values",
                     [&] { map.insert_or_reduce(words, {}, Reduction::Sum); }));
  EXPECT_TRUE(
      throws(Kind::InvalidArgument, "3 keys but 0 found", [&] { map.contains(words, {}); }));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "overlap", [&] { map.find(words, words, found); }));
  EXPECT_TRUE(throws(Kind::Capacity, "at most 1073741824 entries",
                     [] { return HashSet<u32>(test_device(), kMaxTableEntries + 1); }));
  EXPECT_TRUE(throws(Kind::Capacity, "that one call takes", [&] {
    map.erase({words.data(), kMaxTableEntries + 1});
  }));
  const HashMap<u32, u32> moved = std::move(map);
  EXPECT_EQ(moved.size(), 0u);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_TRUE(throws(Kind::InvalidArgument, "moved from", [&] { map.erase(words); }));
}

}  // namespace
}  // namespace lockstep::testing
