#include "algorithms/hash/inputs.h"

namespace lockstep::testing {
namespace {

using Kind = Error::Kind;
using Words = std::vector<u32>;

template <class Key, class Value>
void expect_random_multimap_calls_match(const Device& device, int calls, std::size_t most_items) {
  std::mt19937_64 random(test_seed() + most_items);
  const std::vector<Key> all_keys = awkward_universe<Key>(most_items);
  const std::vector<Value> all_values = awkward_universe<Value>(most_items);
  HashMultimap<Key, Value> map(device);
  reference::Multimap<Key, Value> expected;
  for (int call = 0; call < calls; ++call) {
    const std::vector<Key> keys = draw(random, all_keys, draw_size(random, most_items));
    if (random() % 4 != 0) {
      const std::vector<Value> values = draw(random, all_values, keys.size());
      map.insert(keys, values);
      expected.insert(keys, values);
    } else {
      map.erase(keys);
      expected.erase(keys);
    }
    ASSERT_TRUE(same_answers(map, expected, all_keys)) << "call " << call;
  }
  EXPECT_TRUE(same_entries(map, expected));
}

TEST(HashMultimap, RandomCallsMatchTheReference) {
  expect_random_multimap_calls_match<u32, u32>(test_device(), 30, 400);
  expect_random_multimap_calls_match<i32, i64>(test_device(), 20, 400);
  expect_random_multimap_calls_match<u64, i32>(test_device(), 20, 400);
  expect_random_multimap_calls_match<i64, u64>(test_device(), 20, 400);
}

TEST(HashMultimap, LargeCallsMatchAtAnyThreadCount) {
  for (const unsigned threads : on_cpu() ? std::vector{1u, 3u, 40u} : std::vector{1u}) {
    expect_random_multimap_calls_match<u32, u32>(open_test_device({.threads = threads}), 8,
                                                 on_cpu() ? 30'000 : 6000);
  }
}

TEST(HashMultimap, KeepsInsertionOrderOverManyBatches) {
  HashMultimap<u32, u32> map(test_device(), 2000);
  reference::Multimap<u32, u32> expected;
  for (u32 batch = 0; batch < 150; ++batch) {
    Words keys(1 + batch % 3, 0);
    keys.push_back(~0u);
    const Words values = counting<u32>(keys.size(), 10 * batch);
    map.insert(keys, values);
    expected.insert(keys, values);
    if (batch != 40) continue;
    map.erase({{~0u}});
    expected.erase({~0u});
  }
  EXPECT_TRUE(same_answers(map, expected, {~0u, 5, 0, 0}));
}

// lavapipe fails the batch if a lane walks that far.
TEST(HashMultimap, RetrievesAMillionValuesOfOneKey) {
  const Words values = counting<u32>(1'000'000);
  HashMultimap<u32, u32> map(test_device());
  map.insert(Words(values.size(), 0), values);
  const Retrieved<u32> result = map.retrieve({{1, 0}});
  EXPECT_EQ(result.offsets, (Words{0, 0, 1'000'000}));
  EXPECT_TRUE(same_elements(result.values, values));

  // The sum would wrap around to less than a million.
  EXPECT_TRUE(throws(Kind::Capacity, "more than 3221225472 results",
                     [&] { return map.retrieve(Words(4295, 0)); }));
  map.erase({{0, 0}});
  EXPECT_EQ(map.size(), 0u);
}

TEST(HashMultimap, AFixedCapacityCountsValuesAndRefusesAWholeBatch) {
  HashMultimap<u32, u32> map(test_device(), 4, Growth::Fixed);
  map.insert({{7, 7, 8}}, {{1, 2, 3}});
  EXPECT_TRUE(throws(Kind::Capacity, "capacity, so none was added", [&] {
    map.insert({{7, 9}}, {{4, 5}});
  }));
  EXPECT_EQ(map.entries().values, (Words{1, 2, 3}));
  map.erase({{7}});
  map.insert({{9, 7, 7}}, {{4, 5, 6}});
  EXPECT_EQ(map.entries().keys, (Words{7, 7, 8, 9}));
  EXPECT_EQ(map.entries().values, (Words{5, 6, 3, 4}));
}

TEST(HashMultimap, ChurnKeepsMemoryBounded) {
  HashMultimap<u32, u32> map(test_device());
  std::size_t early_bytes = 0;
  for (u32 round = 1; round <= 60; ++round) {
    Words keys = counting<u32>(300);
    for (u32& key : keys) key = 100 * round + key % 100;
    map.insert(keys, Words(300, round));
    map.erase(counting<u32>(100, 100 * round - 100));
    ASSERT_EQ(map.size(), 300u);
    if (round <= 5) early_bytes = std::max(early_bytes, map.memory_bytes());
    ASSERT_LE(map.memory_bytes(), 2 * early_bytes);
  }
  EXPECT_EQ(map.entries().values, Words(300, 60));
}

TEST(HashMultimap, LendsItsEntriesToAView) {
  HashMultimap<i32, u32> map(test_device());
  map.insert({{-1, 2, -1}}, {{1, 2, 3}});
  map.with_view(4, [](auto view) {
    EXPECT_EQ(view.count(-1), 2u);
    EXPECT_EQ(view.insert(-1, 4), Insertion::Present);
    EXPECT_EQ(view.insert(-1, 5), Insertion::Full);
  });
  EXPECT_EQ(map.entries().values, (Words{1, 3, 4, 2}));
}

template <class Key>
void expect_join_matches(const std::vector<Key>& left, const std::vector<Key>& right) {
  SCOPED_TRACE(std::to_string(left.size()) + " by " + std::to_string(right.size()));
  const IndexPairs pairs = inner_join(test_device(), std::span(left), right);
  const IndexPairs expected = reference::inner_join(left, right);
  EXPECT_TRUE(same_elements(pairs.left, expected.left));
  EXPECT_TRUE(same_elements(pairs.right, expected.right));
  const WideIndexPairs wide = inner_join_wide(test_device(), std::span(left), right);
  EXPECT_TRUE(same_elements(std::span(wide.left.get(), wide.size), expected.left));
  EXPECT_TRUE(same_elements(std::span(wide.right.get(), wide.size), expected.right));
}

template <class Key>
void expect_joins_match() {
  std::mt19937_64 random(test_seed());
  const std::vector<Key> universe = awkward_universe<Key>(3000);
  for (const auto& [left_size, right_size] :
       {std::pair(0, 0), {0, 5}, {5, 0}, {1, 1}, {300, 200}, {40, 5000}, {12'000, 100}}) {
    const std::vector<Key> left = draw(random, universe, left_size);
    expect_join_matches(left, draw(random, universe, right_size));
  }
}

TEST(HashJoin, MatchesTheReference) {
  expect_joins_match<u32>();
  expect_joins_match<i64>();
}

// The CPU has another table for these, until it meets a key again.
template <class Key>
void expect_joins_to_distinct_keys_match() {
  std::mt19937_64 random(test_seed());
  std::vector<Key> left = awkward_universe<Key>(on_cpu() ? 13'000 : 500);
  std::ranges::sort(left);
  left.erase(std::unique(left.begin(), left.end()), left.end());
  std::ranges::shuffle(left, random);
  std::vector<Key> right(left.begin() + left.size() / 4, left.end());
  expect_join_matches(left, right);
  std::ranges::shuffle(left, random);
  expect_join_matches(right, left);
  right.push_back(right.front());
  expect_join_matches(left, right);
}

TEST(HashJoin, MatchesTheReferenceWhenFewOrNoRightKeysRepeat) {
  expect_joins_to_distinct_keys_match<u32>();
  expect_joins_to_distinct_keys_match<i64>();
}

TEST(HashJoin, OrdersPairsByLeftIndexThenRight) {
  std::vector<i32> left = {5, -1, 0, 5};
  std::vector<i32> right = {0, 5, 9, 5};
  const IndexPairs pairs = inner_join(test_device(), std::span(left), std::span(right));
  EXPECT_EQ(pairs.left, (Words{0, 0, 2, 3, 3}));
  EXPECT_EQ(pairs.right, (Words{1, 3, 0, 1, 3}));
}

TEST(HashJoin, RefusesMorePairsThanOneCallGives) {
  const Words keys(1 << 16, 3);
  EXPECT_TRUE(throws(Kind::Capacity, "pass fewer keys",
                     [&] { return inner_join(test_device(), std::span(keys), keys); }));
}

}  // namespace
}  // namespace lockstep::testing
