#include "algorithms/hash/inputs.h"

namespace lockstep::testing {
namespace {

using Kind = Error::Kind;
using Words = std::vector<u32>;
using Flags = std::vector<u8>;

Buffer<u32> words(const Words& contents) { return {test_device(), contents}; }

Words first_of(const Buffer<u32>& buffer, const Buffer<u32>& count) {
  Words contents(count.read()[0]);
  buffer.read(contents);
  return contents;
}

TEST(HashBatch, SelectGroupByAndSortRunInOneSubmit) {
  const Device& device = test_device();
  Words keys = random_values<u32>(5000);
  Flags flags(keys.size());
  reference::Map<u32, u32> expected;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i] %= 700;
    flags[i] = keys[i] % 3 != 0;
    if (flags[i] != 0) expected.insert_or_reduce({keys[i]}, {}, Reduction::Count);
  }

  HashMap<u32, u32> map(device);
  const Buffer<u32> items = words(keys);
  const Buffer<u8> wanted(device, flags);
  Buffer<u32> kept(device, keys.size());
  Buffer<u32> groups(device, 700);
  Buffer<u32> counts(device, 700);
  Buffer<u32> count(device, 1);
  Batch batch(device);
  const u64 submits = device.stats().submits;
  select(batch, items, wanted, kept, count);
  map.insert_or_reduce(batch, kept, Buffer<u32>(device, 0), Reduction::Count, count);
  map.entries(batch, groups, counts, count);
  sort(batch, counts, {}, count);
  EXPECT_EQ(map.size(), 0u);
  batch.run();
  EXPECT_EQ(device.stats().submits, submits + 1);

  Entries<u32, u32> entries = expected.entries();
  std::ranges::sort(entries.values);
  EXPECT_EQ(first_of(groups, count), entries.keys);
  EXPECT_EQ(first_of(counts, count), entries.values);
  EXPECT_TRUE(same_entries(map, expected));
}

TEST(HashBatch, ManyChangesInOneBatchMatchTheReference) {
  std::mt19937_64 random(test_seed());
  const Words universe = awkward_universe<u32>(1500);
  HashMap<u32, u32> map(test_device());
  HashMultimap<u32, u32> multimap(test_device());
  reference::Map<u32, u32> expected;
  reference::Multimap<u32, u32> expected_multi;
  Batch batch(test_device());
  for (int step = 1; step <= 24; ++step) {
    Words keys = draw(random, universe, 1 + draw_size(random, 600));
    const Words values = draw(random, universe, keys.size());
    const Buffer<u32> all_keys = words(keys);
    keys.resize(random() % (keys.size() + 1));
    const Buffer<u32> count = words({static_cast<u32>(keys.size())});
    if (random() % 3 != 0) {
      map.insert_or_assign(batch, all_keys, words(values), count);
      multimap.insert(batch, all_keys, words(values), count);
      expected.insert_or_assign(keys, values);
      expected_multi.insert(keys, values);
    } else {
      map.erase(batch, all_keys, count);
      multimap.erase(batch, all_keys, count);
      expected.erase(keys);
      expected_multi.erase(keys);
    }
    if (step % 8 != 0) continue;
    batch.run();
    ASSERT_TRUE(same_entries(map, expected));
    ASSERT_TRUE(same_entries(multimap, expected_multi));
  }
}

TEST(HashBatch, ContainsFeedsSelectAndFindWritesOnlyItsCount) {
  HashSet<u32> set(test_device());
  HashMap<u32, u32> map(test_device());
  const Buffer<u32> keys = words({4, 5, 6, 4});
  Buffer<u8> found(test_device(), 4);
  Buffer<u32> kept = words({9, 9, 9, 9});
  Buffer<u32> values = words({9, 9, 9, 9});
  Buffer<u32> count = words({0});
  Batch batch(test_device());
  set.insert(batch, words({4, 6, 7}));
  set.erase(batch, words({6}));
  set.contains(batch, keys, found);
  select(batch, keys, found, kept, count);
  map.insert(batch, keys, words({1, 2, 3, 4}), 1);
  map.find(batch, keys, values, found, count);
  set.entries(batch, kept, count);
  batch.run();
  EXPECT_EQ(values.read(), (Words{1, 0, 9, 9}));
  EXPECT_EQ(kept.read(), (Words{4, 7, 9, 9}));
}

TEST(HashBatch, RetrievedOffsetsAreSegmentsForASort) {
  HashMultimap<u32, u32> map(test_device());
  Buffer<u32> offsets(test_device(), 5);
  Buffer<u32> values = words({9, 9, 9, 9, 9, 9});
  Buffer<u32> counts(test_device(), 2);
  Buffer<u32> total(test_device(), 1);
  const Buffer<u32> key_count = words({3});
  Batch batch(test_device());
  map.insert(batch, words({1, 2, 1, 2, 1}), words({7, 5, 3, 4, 6}));
  map.count(batch, words({1, 3}), counts);
  map.retrieve(batch, words({2, 3, 1, 2}), offsets, values, total, key_count);
  sort(batch, values, {.segments = Segments::at(offsets)});
  batch.run();
  EXPECT_EQ(counts.read(), (Words{3, 0}));
  EXPECT_EQ(offsets.read(), (Words{0, 2, 2, 5, 5}));
  EXPECT_EQ(values.read(), (Words{4, 5, 3, 6, 7, 9}));
  EXPECT_EQ(total.read()[0], 5u);
}

TEST(HashBatch, JoinsUnderCountsOnTheDeviceAndAllocatesOnlyOnce) {
  const Buffer<u32> left = words({5, 0, 5, 0});
  const Buffer<u32> right = words({0, 5, 5, 5});
  const Buffer<u32> three = words({3});
  Buffer<u32> left_indices(test_device(), 8);
  Buffer<u32> right_indices(test_device(), 8);
  Buffer<u32> count(test_device(), 1);
  Batch batch(test_device());
  const auto join = [&] {
    inner_join(batch, left, right, left_indices, right_indices, count, three, three);
    batch.run();
    return test_device().stats().allocations;
  };
  const u64 allocations = join();
  EXPECT_EQ(join(), allocations);
  EXPECT_EQ(first_of(left_indices, count), (Words{0, 0, 1, 2, 2}));
  EXPECT_EQ(first_of(right_indices, count), (Words{1, 2, 0, 1, 2}));
}

TEST(HashBatch, AnOutputThatIsTooSmallGetsOnlyTheSizeNeeded) {
  HashMap<u32, u32> map(test_device());
  HashMultimap<u32, u32> multimap(test_device());
  map.insert({{1, 2, 3}}, {{1, 2, 3}});
  multimap.insert({{1, 1, 1, 1}}, {{1, 2, 3, 4}});
  Buffer<u32> first = words({9, 9});
  Buffer<u32> second = words({9, 9});
  Buffer<u32> count = words({9});
  Batch batch(test_device());
  const auto expect_needs = [&](u32 needed) {
    EXPECT_TRUE(throws(Kind::Capacity, "too small", [&] { batch.run(); }));
    EXPECT_EQ(count.read()[0], needed);
    EXPECT_EQ(first.read(), (Words{9, 9}));
    EXPECT_EQ(second.read(), (Words{9, 9}));
  };
  map.entries(batch, first, second, count);
  expect_needs(3);
  multimap.entries(batch, first, second, count);
  expect_needs(4);
  inner_join(batch, words({1, 1}), words({1, 1, 1}), first, second, count);
  expect_needs(6);
  multimap.retrieve(batch, words({1}), first, second, count);
  expect_needs(4);
}

template <class Table>
void expect_only_finished_steps_count() {
  Table table(test_device(), 0);
  table.insert({{1}}, {{10}});
  const Buffer<u32> many = words(counting<u32>(1000, 100));
  {
    Batch dropped(test_device());
    table.insert(dropped, many, many);
  }
  EXPECT_EQ(table.entries().values, Words{10});

  Batch batch(test_device());
  const Buffer<u32> too_many = words({1001});
  table.insert(batch, words({2}), words({20}));
  table.insert(batch, many, many, too_many);
  table.erase(batch, words({1}));
  EXPECT_TRUE(throws(Kind::Capacity, "count on the device", [&] { batch.run(); }));
  EXPECT_EQ(table.entries().values, (Words{10, 20}));
  table.insert(batch, many, many);
  batch.run();
  EXPECT_EQ(table.size(), 1002u);
}

TEST(HashBatch, AFailedOrDroppedBatchKeepsOnlyItsFinishedSteps) {
  expect_only_finished_steps_count<HashMap<u32, u32>>();
  expect_only_finished_steps_count<HashMultimap<u32, u32>>();
}

TEST(HashBatch, ATableThatABatchWillChangeIsRefusedToOthers) {
  HashSet<u32> set(test_device());
  const Buffer<u32> keys = words({1});
  Buffer<u8> found(test_device(), 1);
  Batch first(test_device());
  Batch second(test_device());
  set.contains(first, keys, found);
  set.contains(second, keys, found);
  EXPECT_TRUE(throws(Kind::InvalidArgument, "has not run", [&] { set.insert(first, keys); }));
  second.run();
  set.insert(first, keys);
  EXPECT_TRUE(throws(Kind::InvalidArgument, "has not run", [&] { return set.entries(); }));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "has not run", [&] { set.clear(); }));
  first.run();
  EXPECT_EQ(set.entries(), Words{1});

  Batch foreign(Device::open("cpu"));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "another Device", [&] { set.erase(foreign, keys); }));
}

TEST(HashBatch, ABatchKeepsItsTableAlive) {
  Buffer<u8> found(test_device(), 2);
  Batch batch(test_device());
  {
    HashSet<u32> set(test_device());
    set.insert(batch, words(counting<u32>(500)));
    set.contains(batch, words({499, 500}), found);
  }
  batch.run();
  EXPECT_EQ(found.read(), (Flags{1, 0}));
}

}  // namespace
}  // namespace lockstep::testing
