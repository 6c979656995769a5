// What the GPU's tables cost, by the simulator's counters, and how they meet a failing device.
#include "algorithms/hash/inputs.h"
#include "simulator/counting.h"
#include "support/faulty_gpu.h"

namespace lockstep::testing {
namespace {

using Words = std::vector<u32>;

template <class Work>
double bytes_read_by(Work work) {
  simulator::traffic() = {};
  work();
  return static_cast<double>(std::exchange(simulator::traffic(), {}).bytes_read);
}

template <class Key>
double cost_of_keys(const std::vector<Key>& keys) {
  HashSet<Key> set(open_simulator({.seed = test_seed()}));
  return bytes_read_by([&] {
    set.insert(keys);
    set.erase(keys);
  });
}

TEST(HashCosts, RegularKeysProbeNoMoreThanRandomOnes) {
  const double narrow = cost_of_keys(random_values<u32>(4096));
  EXPECT_LT(cost_of_keys(counting<u32>(4096)), 1.1 * narrow);
  EXPECT_LT(cost_of_keys(counting<u32>(4096, 0, 1 << 20)), 1.1 * narrow);
  const double wide = cost_of_keys(random_values<u64>(4096));
  for (const int shift : {0, 20, 32, 50}) {
    EXPECT_LT(cost_of_keys(counting<u64>(4096, 0, u64{1} << shift)), 1.1 * wide) << shift;
  }
  EXPECT_GT(cost_of_keys(colliding_keys<u64>(1024)), 2 * wide);
}

TEST(HashCosts, KeysMadeToCollideWithoutTheSeedProbeNoMoreThanRandomOnes) {
  EXPECT_LT(cost_of_keys(colliding_keys<u32>(512, 0)), 1.2 * cost_of_keys(random_values<u32>(512)));
  EXPECT_LT(cost_of_keys(colliding_keys<u64>(4096, 0)),
            1.1 * cost_of_keys(random_values<u64>(4096)));
}

// The CPU's tables count no probes, so this counts the keys that share a home line.
TEST(HashCosts, AMillionKeysMadeToCollideSpreadOverTheCpusLines) {
  const std::vector<u64> keys = colliding_keys<u64>(1'000'000, 0);
  ASSERT_EQ(kernels::hash_key(keys.front(), 0), kernels::hash_key(keys.back(), 0));
  Words hashes(keys.size());
  hashing::hash_keys(keys, hashes.data());
  Words keys_at_home(keys.size() / 2);
  for (const u32 hash : hashes) ++keys_at_home[kernels::home_of(hash, keys_at_home.size())];
  EXPECT_LT(std::ranges::max(keys_at_home), 20u);
}

TEST(HashCosts, ChurnKeepsSearchesShort) {
  HashSet<u32> set(open_simulator({.seed = test_seed()}), 2000, Growth::Fixed);
  const Words missing = counting<u32>(2000, 1'000'000);
  std::vector<u8> found(missing.size());
  const auto cost_of_misses = [&] { return bytes_read_by([&] { set.contains(missing, found); }); };
  set.insert(counting<u32>(2000));
  const double when_fresh = cost_of_misses();
  for (u32 first = 0; first < 10'000; first += 200) {
    set.erase(counting<u32>(200, first));
    set.insert(counting<u32>(200, first + 2000));
    ASSERT_LT(cost_of_misses(), 5 * when_fresh) << first;
  }
}

TEST(HashCosts, ReachingAValueTakesLogarithmicallyManyRuns) {
  HashMultimap<u32, u32> map(open_simulator({.seed = test_seed()}), 1000);
  for (u32 value = 0; value < 512; ++value) map.insert({{7}}, {{value}});
  Words values;
  const double bytes = bytes_read_by([&] { values = map.retrieve({{7}}).values; });
  EXPECT_EQ(values, counting<u32>(512));
  // A plain walk would read 4,096 bytes for each.
  EXPECT_LT(bytes / 512, 600);
}

double for_each_of(std::size_t items, u64 count) {
  return static_cast<double>(count) / static_cast<double>(items);
}

// An odd step keeps them distinct.
Words distinct_keys(std::size_t count, u32 first = 0) {
  const u32 step = static_cast<u32>(test_seed()) * 2 + 0x9E3779B1;
  return counting<u32>(count, first * step, step);
}

// The sectors for each item, less those of the `streamed_bytes` that it reads and writes in order.
double random_sectors(const simulator::Traffic& counts, std::size_t items, double streamed_bytes) {
  return for_each_of(items, counts.sectors) - streamed_bytes / 32;
}

void expect_insert_within_budget(const Device& device, std::size_t count) {
  const Words keys = distinct_keys(count);
  HashMap<u32, u32> map(device, count);
  const simulator::Traffic counts = counts_of([&] { map.insert(keys, keys); });
  EXPECT_EQ(map.size(), count);
  EXPECT_LT(for_each_of(count, counts.random_accesses), 1.5) << count;
  EXPECT_LT(for_each_of(count, counts.global_atomics.count), 1.4) << count;
  EXPECT_LT(for_each_of(count, counts.sectors), 3.5) << count;
}

// The second size has the most parts that one pass makes, so the shortest runs.
TEST(HashCosts, AnInsertOfDistinctPairsTakesUnderTwoRandomAccesses) {
  for (const std::size_t count : {20'000, 300'000}) {
    expect_insert_within_budget(open_simulator({.seed = test_seed()}), count);
  }
}

TEST(HashCosts, SoDoesItsMachineCode) {
  REQUIRE_MACHINE_CODE();
  expect_insert_within_budget(open_machine_code(), 20'000);
}

TEST(HashCosts, AFindTakesAtMostOnePointThreeSectors) {
  constexpr std::size_t kKeys = 60'000;
  const Words held = distinct_keys(kKeys);
  // At its expected size, and then a few keys short of growing.
  for (const auto& [expected_size, most] : {std::pair(kKeys, 1.15), {kKeys * 100 / 127, 1.3}}) {
    HashMap<u32, u32> map(open_simulator({.seed = test_seed()}), expected_size);
    const std::size_t bytes = map.memory_bytes();
    map.insert(held, held);
    ASSERT_EQ(map.memory_bytes(), bytes);
    Words values(kKeys);
    std::vector<u8> found(kKeys);
    const auto sectors_for = [&](const Words& keys) {
      return random_sectors(counts_of([&] { map.find(keys, values, found); }), kKeys, 4 + 4 + 1);
    };
    EXPECT_LT(sectors_for(distinct_keys(kKeys, kKeys)), 1.15);
    EXPECT_LT(sectors_for(held), most);
    EXPECT_EQ(values, held);
  }
}

template <class Key, class Value>
double atomics_for_100_rows(u32 groups, Growth growth, Reduction reduction) {
  constexpr std::size_t kRows = 1 << 20;
  const std::vector<Key> universe = random_values<Key>(groups, 1);
  const std::vector<Value> values = random_values<Value>(kRows);
  std::vector<Key> keys(kRows);
  for (std::size_t i = 0; i < kRows; ++i) keys[i] = universe[values[i] % groups];
  HashMap<Key, Value> map(open_simulator({.seed = test_seed()}), groups, growth);
  const simulator::Traffic counts =
      counts_of([&] { map.insert_or_reduce(keys, values, reduction); });
  return 100 * for_each_of(kRows, counts.global_atomics.count);
}

TEST(HashCosts, AGroupByIntoFewKeysTakesUnderOneAtomicFor100Rows) {
  EXPECT_LT((atomics_for_100_rows<u32, u32>(4, Growth::Fixed, Reduction::Max)), 0.01);
  EXPECT_LT((atomics_for_100_rows<u32, u32>(1000, Growth::Automatic, Reduction::Sum)), 1);
  EXPECT_LT((atomics_for_100_rows<u64, u64>(1000, Growth::Fixed, Reduction::Sum)), 1);
}

TEST(HashCosts, AJoinToDistinctKeysTakesOneProbeALeftKey) {
  constexpr std::size_t kLeft = 30'000;
  const Words right = distinct_keys(kLeft);
  const Device device = open_simulator({.seed = test_seed()});
  const auto counts_for = [&](const Words& left, std::size_t pairs) {
    return counts_of(
        [&] { EXPECT_EQ(inner_join(device, std::span(left), right).left.size(), pairs); });
  };
  // Too few bytes for a sort of the right keys as well.
  const simulator::Traffic of_building = counts_for({}, 0);
  EXPECT_LT(for_each_of(kLeft, of_building.bytes_read + of_building.bytes_written), 50);
  // One search, and a few arrays at one access for each wave.
  for (const auto& [first, pairs] : {std::pair(0u, kLeft), {u32{kLeft}, 0}}) {
    const u64 accesses = counts_for(distinct_keys(kLeft, first), pairs).random_accesses;
    EXPECT_LT(for_each_of(kLeft, accesses - of_building.random_accesses), 1.7);
  }
}

TEST(HashMemory, ABoundedGroupByTakesNoRoomForItsRows) {
  constexpr std::size_t kRows = 1 << 18;
  for (const auto& [groups, spare] : {std::pair(4u, 192 << 10), {1000u, 512 << 10}}) {
    const Device device = open_simulator({.memory_bytes = kRows * sizeof(u32) + spare});
    Words keys = counting<u32>(kRows);
    for (u32& key : keys) key %= groups;
    const Buffer<u32> rows(device, keys);
    Batch batch(device);
    HashMap<u32, u32> bounded(device, groups, Growth::Fixed);
    bounded.insert_or_reduce(batch, rows, rows, Reduction::Count);
    batch.run();
    EXPECT_EQ(bounded.entries().values.back(), kRows / groups);

    HashMap<u32, u32> unbounded(device, groups);
    EXPECT_TRUE(throws(Error::Kind::OutOfMemory, "no room",
                       [&] { unbounded.insert_or_reduce(batch, rows, rows, Reduction::Count); }));
  }
}

TEST(HashMemory, ATableThatCannotGrowStaysAsItWas) {
  HashSet<u32> set(open_simulator({.memory_bytes = 1 << 20}));
  set.insert({{1, 2}});
  EXPECT_TRUE(
      throws(Error::Kind::OutOfMemory, "no room", [&] { set.insert(counting<u32>(60'000)); }));
  set.insert({{3}});
  EXPECT_EQ(set.entries(), (Words{1, 2, 3}));
}

TEST(HashMemory, ATableOnALostDeviceRefusesCalls) {
  FaultyMachine machine;
  HashSet<u32> set(machine.open("gpu"));
  machine.fault = Fault::Submit;
  EXPECT_TRUE(throws(Error::Kind::Device, "submit fault", [&] { set.insert({{1}}); }));
  machine.fault = Fault::None;
  EXPECT_TRUE(throws(Error::Kind::Device, "contents were lost", [&] { return set.entries(); }));
}

TEST(HashMemory, AJoinCanBeRecordedForTheCallerButATableCannot) {
  const Device device = open_simulator({});
  const Buffer<u32> keys(device, Words{1, 2});
  Buffer<u32> left(device, 2);
  Buffer<u32> right(device, 2);
  Buffer<u32> count(device, 1);
  EXPECT_GT(scratch_bytes(device,
                          [&](Batch& batch) { inner_join(batch, keys, keys, left, right, count); }),
            0u);
  HashSet<u32> set(device);
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "needs the host", [&] {
    return scratch_bytes(device, [&](Batch& batch) { set.insert(batch, keys); });
  }));
  set.insert({{5}});
  EXPECT_EQ(set.entries(), Words{5});
}

}  // namespace
}  // namespace lockstep::testing
