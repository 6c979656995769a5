// What the GPU's tables cost, by the simulator's counters, and how they meet a failing device.
#include "algorithms/hash/inputs.h"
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
