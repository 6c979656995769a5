// What the one-pass scan and select cost, and how their look-back meets other workgroups.
#include <numeric>

#include "algorithms/scan/kernels/scan_args.h"
#include "algorithms/scan/reference.h"
#include "generated/scan_kernels.h"
#include "simulator/counting.h"
#include "simulator/lane.h"

namespace lockstep::testing {
namespace {

using runtime::Variant;

constexpr std::size_t kOnePassItems = std::size_t{40} * kernels::kOnePassTileWords;

struct OnePassCounts {
  simulator::Traffic scan;
  simulator::Traffic select;
};

OnePassCounts count_one_pass(const Device& device) {
  const ForcedVariants forced(device, {Variant::ScanOnePass, Variant::SelectOnePass});
  const std::vector<u32> items = random_values<u32>(kOnePassItems);
  const std::vector<u8> flags(kOnePassItems, 1);
  std::vector<u32> results = items;
  OnePassCounts counts;
  counts.scan = counts_of([&] { inclusive_scan(device, results, std::span(results)); });
  const std::vector<u32> totals = reference::running_totals(items, Combine::Sum);
  EXPECT_TRUE(same_elements(results, std::span(totals).subspan(1)));
  counts.select = counts_of([&] { select(device, items, flags, std::span(results)); });
  EXPECT_TRUE(same_elements(results, items));
  return counts;
}

double for_each_item(u64 count) { return static_cast<double>(count) / kOnePassItems; }

TEST(OnePass, ReadsTheInputOnceWhenWorkgroupsStartInOrder) {
  const auto run_in_order = [](const runtime::LaunchCommand& launch) {
    simulator::run_dispatch(launch.kernel->name, launch.max_groups, launch.header,
                            launch.args.data(), 32, simulator::kGroupsInOrder);
  };
  const OnePassCounts counts = count_one_pass(open_simulator({.run_launch = run_in_order}));
  EXPECT_LT(for_each_item(counts.scan.bytes_read), 4.1);
  EXPECT_LT(for_each_item(counts.scan.bytes_written), 4.01);
  EXPECT_EQ(counts.scan.dispatches, 1u);
  EXPECT_LT(for_each_item(counts.select.bytes_read), 5.1);
  EXPECT_LT(for_each_item(counts.select.bytes_written), 4.01);
  EXPECT_EQ(counts.select.dispatches, 1u);
}

TEST(OnePass, ReducesLateTilesItselfAndEachAtMostOnce) {
  const OnePassCounts counts = count_one_pass(open_simulator({.seed = test_seed()}));
  EXPECT_GT(for_each_item(counts.scan.bytes_read), 4.5);
  EXPECT_LT(for_each_item(counts.scan.bytes_read), 9.5);
  EXPECT_GT(for_each_item(counts.select.bytes_read), 5.2);
}

TEST(OnePass, StaysWithinItsInstructions) {
  REQUIRE_MACHINE_CODE();
  const OnePassCounts counts = count_one_pass(open_machine_code());
  EXPECT_LT(32 * for_each_item(instructions_in(counts.scan)), 40);
  EXPECT_LT(32 * for_each_item(instructions_in(counts.select)), 40);
}

// A scan of ones in place. The owners of the first tiles have replaced their items with results,
// but what they published shows only once the reader has passed a device barrier.
TEST(OnePass, DropsTheTotalOfATileThatWasOverwrittenMeanwhile) {
  constexpr u32 kTile = kernels::kOnePassTileWords;
  // The first workgroup draws its counter's second ticket, and no other runs.
  constexpr u32 kOwnTile = kernels::kTicketCounters;
  constexpr u32 kBefore = kOwnTile * kTile;
  const Device device = open_simulator({});
  runtime::Recorder recorder(runtime::Access::chooser(device).resident());
  const auto words = [&](std::size_t count, u32 value) {
    const runtime::Region region = recorder.scratch(count * sizeof(u32), runtime::Placement::Host);
    std::fill_n(region.host<u32>(), count, value);
    return region;
  };
  const runtime::Region items = words(kBefore + kTile, 1);
  std::iota(items.host<u32>(), items.host<u32>() + kBefore, 1);
  const runtime::Region states =
      words(kernels::kTicketWords + kOwnTile * kernels::kNarrowStateWords, 0);
  *states.host<u32>() = 1;

  static u32* late_state = nullptr;
  late_state =
      &states.host<u32>()[kernels::kTicketWords + (kOwnTile - 1) * kernels::kNarrowStateWords];
  simulator::at_device_barrier = [] {
    late_state[0] = kernels::kTileHasPrefix << kernels::kStatusShift | kBefore;
    late_state[1] = kernels::kTileHasPrefix << kernels::kStatusShift;
  };
  const kernels::ScanOnePassArgs args{.items = items,
                                      .results = items,
                                      .states = states,
                                      .total = {},
                                      .count = runtime::known_count(kBefore + kTile),
                                      .rule = {.flip = 0, .takes_max = 0, .inclusive = 1}};
  const kernels::LaunchHeader header{
      .control = words(kernels::kControlRecordWords, 0), .grid = kOwnTile + 1, .step = 0};
  simulator::run_dispatch(kernels::scan_one_pass_32.name, 1, header, &args, 32, test_seed());
  simulator::at_device_barrier = nullptr;

  std::vector<u32> expected(kBefore + kTile);
  std::iota(expected.begin(), expected.end(), 1);
  EXPECT_TRUE(same_elements(std::span(items.host<u32>(), expected.size()), expected));
}

}  // namespace
}  // namespace lockstep::testing
