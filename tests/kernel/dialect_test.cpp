// What the dialect and the runtime promise to every kernel.
#include <bit>

#include "kernel/probe.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

using kernels::kGroupSize;

class Dialect : public ::testing::Test {
  void SetUp() override {
    if (on_cpu()) GTEST_SKIP() << "the CPU runs no kernels";
  }
};

u32 generator_after(u32 steps) {
  u32 state = 1;
  for (u32 i = 0; i < steps; ++i) state = state * 1664525u + 1013904223u;
  return state;
}

TEST_F(Dialect, RunsEachOfMoreThan65535WorkgroupsOnce) {
  constexpr u32 kGroups = 65'537;  // Folds into a grid with one workgroup to spare.
  std::vector<u32> expected(kGroups, 1);
  expected.resize(kGroups + 8);
  for (const bool on_device : {false, true}) {
    const Probe probe{
        .result_words = expected.size(), .groups = kGroups, .size_grid_on_device = on_device};
    EXPECT_TRUE(same_elements(run_probe(test_device(), kernels::count_groups, probe), expected));
  }
}

TEST_F(Dialect, ManyLanesExtendAGridPast65535Workgroups) {
  constexpr u32 kGroups = 65'537;
  std::vector<u32> shares(2 * kGroupSize, 128);
  ++shares[300];
  std::vector<u32> runs(kGroups + 8);
  runtime::Recorder recorder(runtime::Access::chooser(test_device()).resident());
  const runtime::Grid grid = recorder.grid_on_device(kGroups + 5);
  const runtime::Region from = recorder.upload(std::as_bytes(std::span(shares)));
  const runtime::Region to = recorder.zeroed_scratch(runs.size() * sizeof(u32));
  recorder.launch(kernels::extend_grid_by, {2}, {.from = from, .to = to, .parameter = grid.record});
  recorder.launch(kernels::count_groups, grid, {.from = from, .to = to, .parameter = 0});
  recorder.download(to, std::as_writable_bytes(std::span(runs)));
  recorder.run();
  std::vector<u32> expected(kGroups, 1);
  expected.resize(runs.size());
  EXPECT_TRUE(same_elements(runs, expected));
}

// lavapipe 25.1 to 26.2 would read 16 GiB past the buffer, were it not for the adapter.
TEST_F(Dialect, ALoadThatNoLaneReachesIsNotPerformed) {
  const auto word_before = [](u32 index) {
    return run_probe(test_device(), kernels::faulty_guard, {.from = {5, 6}, .parameter = index})[0];
  };
  EXPECT_EQ(word_before(0), 0u);
  EXPECT_EQ(word_before(2), 6u);
}

TEST_F(Dialect, RoundsEveryFloatOperation) {
  std::vector<u32> inputs = random_values<u32>(3 * kGroupSize);
  for (u32& bits : inputs) bits = 0x3F800000 | (bits & 0x807FFFFF);
  std::vector<u32> expected;
  for (u32 lane = 0; lane < kGroupSize; ++lane) {
    const auto input = [&](u32 i) { return std::bit_cast<float>(inputs[3 * lane + i]); };
    expected.push_back(std::bit_cast<u32>(input(0) * input(1) + input(2) - input(0)));
  }
  EXPECT_TRUE(
      same_elements(run_probe(test_device(), kernels::float_chain, {.from = inputs}), expected));
}

TEST_F(Dialect, ALoopCutShortIsAnErrorNeverAWrongResult) {
  EXPECT_EQ(run_probe(test_device(), kernels::long_loop, {.parameter = 60'000})[0],
            generator_after(60'000));
  try {
    EXPECT_EQ(run_probe(test_device(), kernels::long_loop, {.parameter = 200'000})[0],
              generator_after(200'000));
  } catch (const Error& error) {
    EXPECT_TRUE(on_lavapipe());
    EXPECT_NE(std::string(error.what()).find("cut a loop short"), std::string::npos);
  }
}

}  // namespace
}  // namespace lockstep::testing
