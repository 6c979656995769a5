#include "algorithms/lines/helpers.h"
#include "support/faulty_gpu.h"

namespace lockstep::testing {
namespace {

TEST(DedupMemory, TakesMoreDistinctTextThanTheDeviceHolds) {
  constexpr std::size_t kDeviceBytes = 1 << 20;
  Strings lines;
  for (int i = 0; i < 4000; ++i) lines.push_back(std::to_string(i % 3000) + std::string(700, '.'));
  LineDedup dedup(open_simulator({.memory_bytes = kDeviceBytes}), {.count = true});
  Strings kept;
  dedup.add(TextInput::memory(joined(lines)), collect_into(kept));
  EXPECT_GT(joined(kept).size(), 2 * kDeviceBytes);
  EXPECT_TRUE(same_elements(kept, reference::first_occurrences(lines)));

  reference::CountedLines counts;
  dedup.for_each_count([&](std::string_view line, u64 n) { counts.emplace_back(line, n); });
  EXPECT_TRUE(counts == reference::count_lines(lines));
}

TEST(DedupMemory, FollowsTheDistinctLinesNotTheInput) {
  const Device device = open_simulator({});
  const std::string text = joined(random_paths(500, 100));
  LineDedup dedup(device);
  Strings kept;
  const auto add_rounds = [&](int rounds) {
    while (rounds-- > 0) dedup.add(TextInput::memory(text), collect_into(kept));
    return device.stats().allocations;
  };
  const std::uint64_t allocations = add_rounds(2);
  EXPECT_EQ(add_rounds(20), allocations);
}

TEST(DedupMemory, ATableOnALostDeviceRefusesMoreInput) {
  FaultyMachine machine;
  LineDedup dedup(machine.open("gpu"));
  Strings kept;
  machine.fault = Fault::Submit;
  const auto add = [&] { dedup.add(TextInput::memory("a\n"), collect_into(kept)); };
  EXPECT_TRUE(throws(Error::Kind::Device, "submit fault", add));
  machine.fault = Fault::None;
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "cut short", add));
}

TEST(DedupMemory, AutoKeepsStreamedTextOnTheCpu) {
  FaultyMachine machine;
  Strings kept;
  LineDedup(machine.open("auto")).add(TextInput::memory("a\na\n"), collect_into(kept));
  EXPECT_EQ(kept, Strings{"a"});
  EXPECT_EQ(machine.opens, 0);
}

}  // namespace
}  // namespace lockstep::testing
