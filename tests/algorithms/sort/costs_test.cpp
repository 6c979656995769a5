// What the GPU's sort and top-k cost, by the runtime's and the simulator's counters.
#include "algorithms/sort/gpu_probe.h"
#include "algorithms/sort/inputs.h"
#include "algorithms/top_k/gpu/top_k.h"

namespace lockstep::testing {
namespace {

using sorting::GpuSortMethod;

constexpr std::uint64_t kMaxDispatches = 28;

struct Cost {
  double bytes_per_key;
  double sector_bytes_per_byte;
  double busiest_group_share;
};

template <class Work>
Cost cost_of(std::size_t keys, Work work) {
  const Device device = open_simulator({.seed = test_seed()});
  simulator::traffic() = {.count_sectors = true};
  work(device);
  const simulator::Traffic traffic = std::exchange(simulator::traffic(), {});
  const auto bytes = static_cast<double>(traffic.bytes_read + traffic.bytes_written);
  return {bytes / static_cast<double>(keys), 32 * static_cast<double>(traffic.sectors) / bytes,
          static_cast<double>(traffic.busiest_group_bytes) / bytes};
}

template <class Key>
Cost cost_of_sorting(std::vector<Key> keys, GpuSortMethod method = GpuSortMethod::Hybrid) {
  const Cost cost =
      cost_of(keys.size(), [&](const Device& device) { sort_by_method(device, method, keys); });
  EXPECT_TRUE(std::ranges::is_sorted(keys));
  return cost;
}

// Two of the 256 buckets that 16M uniform keys make: each key takes the same steps as there.
template <class Key>
std::vector<Key> two_buckets_of_sixteen_million() {
  std::vector<Key> keys = random_values<Key>(2 << 16);
  for (Key& key : keys) key >>= 7;
  return keys;
}

TEST(SortCosts, MovesFewerBytesThanOnesweep) {
  const Cost narrow = cost_of_sorting(two_buckets_of_sixteen_million<u32>());
  EXPECT_GT(narrow.bytes_per_key, 32);
  EXPECT_LT(narrow.bytes_per_key, 36);
  EXPECT_LT(narrow.sector_bytes_per_byte, 1.25);

  const Cost wide = cost_of_sorting(two_buckets_of_sixteen_million<u64>());
  EXPECT_GT(wide.bytes_per_key, 64);
  EXPECT_LT(wide.bytes_per_key, 72);
  EXPECT_LT(wide.sector_bytes_per_byte, 1.25);
}

TEST(SortCosts, TheHybridBeatsThePlainLsdSort) {
  const auto keys = random_values<u32>(20'000);
  EXPECT_LT(cost_of_sorting(keys).bytes_per_key, 22);
  const Cost plain = cost_of_sorting(keys, GpuSortMethod::Lsd);
  EXPECT_GT(plain.bytes_per_key, 48);
  EXPECT_LT(plain.bytes_per_key, 53);
}

TEST(SortCosts, SkipsDigitsThatDoNotVary) {
  EXPECT_LT(cost_of_sorting(std::vector<u64>(20'000, 42)).bytes_per_key, 9);
  // One count that finds the digit, one pass over it, and the way back.
  auto keys = random_values<u64>(20'000);
  for (u64& key : keys) key &= 0xFF0'0000;
  EXPECT_LT(cost_of_sorting(keys).bytes_per_key, 8 + 24 + 16 + 4);
}

TEST(SortCosts, SpreadsABucketThatHoldsMostKeys) {
  const auto keys = keys_of_shape<u32>(Shape::MostlyOneValue, 200'000);
  const double share = cost_of_sorting(keys).busiest_group_share;
  EXPECT_GT(share, 0);
  EXPECT_LT(share, 0.02);
}

TEST(SortCosts, TopKReadsUniformKeysTwice) {
  const auto keys = random_values<u32>(1 << 17);
  const Cost cost =
      cost_of(keys.size(), [&](const Device& device) { top_k(device, std::span(keys), 100); });
  EXPECT_LT(cost.bytes_per_key, 11);
  EXPECT_LT(cost.sector_bytes_per_byte, 1.1);
}

TEST(SortCosts, TakesOneSubmitAndNoReadbackWhateverTheData) {
  const Device device = open_simulator({.seed = test_seed()});
  for (const Shape shape : {Shape::Uniform, Shape::MostlyOneValue, Shape::EveryMagnitude}) {
    Buffer<u32> keys(device, keys_of_shape<u32>(shape, 9000));
    const Buffer<u32> count(device, std::vector{8999u});
    const Stats before = device.stats();
    Batch batch(device);
    sort(batch, keys, {}, count);
    batch.run();
    const Stats after = device.stats();
    EXPECT_EQ(after.submits - before.submits, 1u);
    EXPECT_EQ(after.bytes_downloaded, before.bytes_downloaded);
    EXPECT_EQ(after.dispatches - before.dispatches, 15u);
  }
}

// The dispatches are recorded before any key is read, so they depend only on these sizes.
TEST(SortCosts, StaysWithinTheDispatchLimitAtAnySize) {
  const Device device = open_simulator({});
  const auto dispatches_of = [&](auto record) {
    runtime::Recorder recorder(runtime::Access::chooser(device).resident());
    const runtime::Scratch nothing = recorder.context().scratch(16);
    recorder.borrow_scratch(nothing.region());
    record(recorder, nothing.region());
    return static_cast<std::uint64_t>(
        std::ranges::count_if(recorder.finish_for_caller(), [](const auto& command) {
          return std::holds_alternative<runtime::LaunchCommand>(command);
        }));
  };
  constexpr kernels::KeyOrder kOrder{kernels::kFloatKeys, 0, 0, 32};
  for (const std::size_t count : {std::size_t{1} << 24, kMaxCount}) {
    const auto segmented_sort = [&](runtime::Recorder& recorder, runtime::Region any) {
      sorting::record_sort(recorder, {.shape = {4, 8, sorting::Payload::Values, kOrder},
                                      .keys = any,
                                      .values = any,
                                      .count = runtime::known_count(count),
                                      .segments = {.offsets = any}});
    };
    EXPECT_EQ(dispatches_of(segmented_sort), 16u);
    for (const std::size_t k : {std::size_t{1}, count / 2, count}) {
      const auto select = [&](runtime::Recorder& recorder, runtime::Region any) {
        ranking::record_top_k(recorder,
                              {4, kOrder, any, runtime::count_at(any, count), 0, k, any, any, any});
      };
      EXPECT_LE(dispatches_of(select), kMaxDispatches) << k;
    }
  }
}

TEST(SortCosts, ScratchIsOneCopyAndAFraction) {
  const Device device = open_simulator({});
  Buffer<u32> keys(device, 1 << 22);
  const std::size_t bytes = scratch_bytes(device, [&](Batch& batch) { sort(batch, keys); });
  EXPECT_LT(static_cast<double>(bytes), 1.24 * sizeof(u32) * static_cast<double>(keys.size()));
}

}  // namespace
}  // namespace lockstep::testing
