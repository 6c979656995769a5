// What the GPU's top-k costs, by the simulator's counters.
#include "algorithms/sort/inputs.h"
#include "algorithms/top_k/gpu/top_k.h"
#include "simulator/counting.h"

namespace lockstep::testing {
namespace {

template <class Key>
simulator::Traffic count_top_k(const Device& device, runtime::Variant variant,
                               const std::vector<Key>& keys, std::size_t k,
                               const TopKOptions& options = {}) {
  const ForcedVariants forced(device, {variant});
  TopK<Key> top;
  simulator::Traffic counts = counts_of([&] { top = top_k(device, std::span(keys), k, options); });
  EXPECT_TRUE(
      same_elements(top.indices, top_k(Device::open("cpu"), std::span(keys), k, options).indices));
  return counts;
}

TEST(TopKCosts, AnUnsplitRowMovesAtMostFiveBytesAKeyWhateverTheInput) {
  const Device device = open_simulator({.seed = test_seed()});
  const auto expect_within_budget = [&](Shape shape, std::size_t size, std::size_t k) {
    const simulator::Traffic counts =
        count_top_k(device, runtime::Variant::TopKThreshold, keys_of_shape<u32>(shape, size), k);
    EXPECT_LE(counts.bytes_read + counts.bytes_written, 5 * size) << static_cast<int>(shape);
    EXPECT_LE(counts.dispatches, 4u);
    EXPECT_EQ(counts.idle_groups, 0u);
  };
  for (const Shape shape : {Shape::Uniform, Shape::Rising, Shape::Falling, Shape::Equal,
                            Shape::FewValues, Shape::MostlyOneValue}) {
    expect_within_budget(shape, 170'000, 1024);
  }
  expect_within_budget(Shape::Uniform, 13'000, 1024);
  expect_within_budget(Shape::Rising, 130'000, 1024);
  expect_within_budget(Shape::Uniform, 40'000, 10);
}

TEST(TopKCosts, ALargeKIsNotLeftToOneWorkgroup) {
  constexpr std::size_t kSize = 1 << 20;
  const auto counts_for = [](Shape shape) {
    return count_top_k(open_simulator({.seed = test_seed()}), runtime::Variant::TopKThreshold,
                       keys_of_shape<float>(shape, kSize), 1000);
  };
  const simulator::Traffic usual = counts_for(Shape::Bell);
  EXPECT_LT(usual.busiest_group_bytes, kSize / 10);
  EXPECT_LT(usual.bytes_read + usual.bytes_written, 6 * kSize);
  // Every part then lists k candidates, and every ranking workgroup reads them all.
  const simulator::Traffic worst = counts_for(Shape::Rising);
  EXPECT_LT(worst.bytes_read + worst.bytes_written, 10 * kSize);
}

TEST(TopKCosts, TakesAtMostFourDispatchesAndCapsTheirGrids) {
  const Device device = open_simulator({});
  const ForcedVariants forced(device, {runtime::Variant::TopKThreshold});
  for (const std::size_t count : {std::size_t{1} << 24, kMaxCount}) {
    for (const std::size_t k : {1, 1024}) {
      runtime::Recorder recorder(runtime::Access::chooser(device).resident());
      const runtime::Region any = recorder.placeholder();
      recorder.borrow_scratch(any);
      ranking::record_top_k(recorder, {4,
                                       {kernels::kFloatKeys, 0, 0, 32},
                                       any,
                                       runtime::count_at(any, count),
                                       0,
                                       k,
                                       any,
                                       any,
                                       any});
      std::size_t dispatches = 0;
      for (const runtime::Command& command : recorder.finish_for_caller()) {
        const auto* launch = std::get_if<runtime::LaunchCommand>(&command);
        if (launch == nullptr) continue;
        ++dispatches;
        EXPECT_LE(launch->max_groups, count == kMaxCount ? 3072u : 1024u);
      }
      EXPECT_LE(dispatches, 4u);
      EXPECT_LT(recorder.borrowed_bytes(), count / 3);
    }
  }
}

TEST(TopKCosts, ShortRowsTakeOneDispatch) {
  const Device device = open_simulator({.seed = test_seed()});
  const auto keys = keys_of_shape<float>(Shape::Bell, 40 * 256);
  const simulator::Traffic counts =
      count_top_k(device, runtime::Variant::TopKRowsSelect, keys, 8, {.row_length = 256});
  EXPECT_EQ(counts.dispatches, 1u);
  EXPECT_EQ(counts.bytes_read + counts.bytes_written, 4 * keys.size() + std::size_t{12} * 8 * 40);
}

TEST(TopKCosts, ShortRowsTakeAThirdOfTheInstructionsOfSortingThem) {
  REQUIRE_MACHINE_CODE();
  const Device device = open_machine_code();
  const auto keys = keys_of_shape<float>(Shape::Bell, 1 << 16);
  for (const auto& [length, k] :
       {std::pair<std::size_t, std::size_t>{64, 4}, {256, 8}, {4096, 32}}) {
    const auto instructions = [&, length = length, k = k](std::vector<runtime::Variant> variants) {
      const ForcedVariants forced(device, std::move(variants));
      return instructions_in(
          counts_of([&] { top_k(device, std::span(keys), k, {.row_length = length}); }));
    };
    EXPECT_LE(3 * instructions({runtime::Variant::TopKRowsSelect}),
              instructions({runtime::Variant::TopKRowsSort, runtime::Variant::SortBallot}))
        << length;
  }
}

}  // namespace
}  // namespace lockstep::testing
