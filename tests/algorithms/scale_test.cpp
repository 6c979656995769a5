// Inputs that fill a real GPU, so that thousands of workgroups race. The CPU, which the other tests
// hold to the reference, gives the answers.
#include "algorithms/sort/inputs.h"

namespace lockstep::testing {
namespace {

class AtScale : public ::testing::Test {
 protected:
  static constexpr std::size_t kCount = 5'000'011;

  void SetUp() override {
    if (on_cpu() || on_simulator() || on_lavapipe()) GTEST_SKIP() << "it needs a real GPU";
  }

  template <class Work>
  ::testing::AssertionResult agrees(Work work) const {
    return same_bits(work(test_device()), work(cpu_));
  }

  template <class Key>
  void check_orders(Shape shape) const {
    SCOPED_TRACE(static_cast<int>(shape));
    const std::vector<Key> keys = keys_of_shape<Key>(shape, kCount);
    EXPECT_TRUE(agrees([&](const Device& device) {
      std::vector<Key> sorted = keys;
      sort(device, std::span(sorted));
      return sorted;
    }));
    EXPECT_TRUE(agrees([&](const Device& device) {
      std::vector<u32> order(kCount);
      argsort(device, std::span(keys), order);
      return order;
    }));
    for (const std::size_t k : {10, 1000, 5000}) {
      EXPECT_TRUE(
          agrees([&](const Device& device) { return top_k(device, std::span(keys), k).indices; }));
    }
  }

  const Device cpu_ = Device::open("cpu");
};

TEST_F(AtScale, SortAndTopKOfEveryShape) {
  for (const Shape shape : kShapes) {
    check_orders<float>(shape);
    check_orders<u64>(shape);
  }
}

TEST_F(AtScale, ScanInPlace) {
  EXPECT_TRUE(agrees([](const Device& device) {
    std::vector<u64> items = random_values<u64>(kCount);
    inclusive_scan(device, items, std::span(items));
    return items;
  }));
}

TEST_F(AtScale, InsertsAndSumsByFewAndManyKeys) {
  const std::vector<u32> values = random_values<u32>(kCount);
  const std::vector<double> floats = keys_of_shape<double>(Shape::Bell, kCount);
  for (const u32 groups : {4, 1000, 100'000, 4'000'000}) {
    SCOPED_TRACE(groups);
    std::vector<u32> keys = random_values<u32>(kCount, groups);
    for (u32& key : keys) key %= groups;
    for (const Growth growth : {Growth::Fixed, Growth::Automatic}) {
      EXPECT_TRUE(agrees([&](const Device& device) {
        HashMap<u32, u32> map(device, groups, growth);
        map.insert(keys, values);
        map.insert_or_reduce(keys, values, Reduction::Sum);
        return map.entries().values;
      }));
    }
    EXPECT_TRUE(agrees([&](const Device& device) {
      return group_by(device, {keys}, {{floats}}).values[0].template read<double>();
    }));
  }
}

TEST_F(AtScale, AFixedTableRefusesTooManyKeys) {
  std::vector<u32> keys(kCount);
  for (const u32 groups : {100'001, 5'000'000}) {
    for (u32 i = 0; i < kCount; ++i) keys[i] = i % groups;
    HashMap<u32, u32> map(test_device(), 100'000, Growth::Fixed);
    EXPECT_TRUE(throws(Error::Kind::Capacity, "capacity",
                       [&] { map.insert_or_reduce(keys, keys, Reduction::Sum); }));
    EXPECT_EQ(map.size(), 0u);
  }
}

}  // namespace
}  // namespace lockstep::testing
