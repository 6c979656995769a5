// The simulator is only worth something if it catches faulty kernels.
#include <gmock/gmock.h>

#include <numeric>

#include "generated/runtime_kernels.h"
#include "kernel/probe.h"
#include "runtime/kernels/runtime_args.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

using kernels::kGroupSize;
using ::testing::HasSubstr;

std::string fault_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const simulator::KernelFault& fault) {
    return fault.what();
  }
  return "no fault";
}

std::string fault_of(const runtime::Kernel<kernels::ProbeArgs>& kernel, const Probe& probe) {
  return fault_of([&] { run_probe(open_simulator({}), kernel, probe); });
}

std::vector<u32> counting(std::size_t size) {
  std::vector<u32> values(size);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST(Simulator, CatchesAMissingBarrier) {
  for (const u32 barrier : {0u, 1u}) {
    EXPECT_THAT(
        fault_of(kernels::faulty_barrier, {.from = counting(kGroupSize), .parameter = barrier}),
        HasSubstr("missing barrier"));
  }
  const std::vector<u32> reversed = run_probe(open_simulator({}), kernels::faulty_barrier,
                                              {.from = counting(kGroupSize), .parameter = 2});
  EXPECT_EQ(reversed.front(), kGroupSize - 1);
  EXPECT_EQ(reversed.back(), 0u);
}

TEST(Simulator, CatchesAReadOrWriteOutOfBounds) {
  EXPECT_EQ(fault_of(kernels::strided_copy, {.from = counting(kGroupSize), .parameter = 1}),
            "no fault");
  EXPECT_THAT(fault_of(kernels::strided_copy, {.from = counting(kGroupSize - 4), .parameter = 1}),
              HasSubstr("out of bounds"));
  EXPECT_THAT(fault_of(kernels::strided_copy, {.from = {1}, .result_words = kGroupSize - 4}),
              HasSubstr("out of bounds"));
}

TEST(Simulator, CatchesANullOrUnreadablePointerThatNoLaneLoadsFrom) {
  const Device device = open_simulator({});
  runtime::Recorder recorder(runtime::Access::chooser(device).resident());
  const auto fault_with = [&](runtime::Region from) {
    const runtime::Region to = recorder.scratch(kGroupSize * sizeof(u32));
    recorder.launch(kernels::faulty_guard, {1}, {.from = from, .to = to, .parameter = 0});
    return fault_of([&] { recorder.run(); });
  };
  const runtime::Region readable = recorder.placeholder();
  EXPECT_EQ(fault_with(readable), "no fault");
  EXPECT_EQ(fault_with({}), "faulty_guard: the pointer at byte 0 of its arguments is null");
  EXPECT_THAT(fault_with(readable.slice(readable.size, 0)), HasSubstr("is not readable"));
}

TEST(Simulator, LetsANestedOptionalPointerBeNullButNotUnreadable) {
  const Device device = open_simulator({});
  runtime::Recorder recorder(runtime::Access::chooser(device).resident());
  const runtime::Region readable = recorder.placeholder();
  const auto fault_with = [&](runtime::Region count) {
    recorder.launch(kernels::copy_counted, {1},
                    {.from = readable,
                     .to = readable,
                     .count = runtime::count_at(count, 0),
                     .element_bytes = 4});
    return fault_of([&] { recorder.run(); });
  };
  EXPECT_EQ(fault_with({}), "no fault");
  EXPECT_THAT(fault_with(readable.slice(readable.size, 0)), HasSubstr("at byte 16"));
}

TEST(Simulator, CatchesABarrierThatSomeLanesSkip) {
  EXPECT_THAT(fault_of(kernels::faulty_divergence, {.parameter = 100}), HasSubstr("divergence"));
}

TEST(Simulator, ExposesABallotCutTo32Bits) {
  EXPECT_EQ(run_probe(open_simulator({.wave_size = 32}), kernels::faulty_ballot, {})[0], 32u);
  EXPECT_NE(run_probe(open_simulator({.wave_size = 64}), kernels::faulty_ballot, {})[0], 64u);
}

TEST(Simulator, ExposesAResultThatDependsOnWhoWonAnAtomic) {
  const auto order_with = [](u64 seed) {
    return run_probe(open_simulator({.seed = seed}), kernels::faulty_order,
                     {.result_words = 1 + 4 * kGroupSize, .groups = 4});
  };
  EXPECT_EQ(order_with(1), order_with(1));
  EXPECT_NE(order_with(1), order_with(2));
}

TEST(Simulator, CountsBytesAndSectors) {
  const Device device = open_simulator({});
  const auto traffic_at = [&](u32 stride) {
    simulator::traffic() = {.count_sectors = true};
    run_probe(device, kernels::strided_copy,
              {.from = counting(8 * kGroupSize), .parameter = stride});
    return std::exchange(simulator::traffic(), {});
  };
  EXPECT_EQ(traffic_at(1).bytes_read, 4 * kGroupSize);
  EXPECT_EQ(traffic_at(1).bytes_written, 4 * kGroupSize);
  EXPECT_EQ(traffic_at(1).sectors, 2 * kGroupSize / 8);
  EXPECT_EQ(traffic_at(8).sectors, kGroupSize + kGroupSize / 8);
}

TEST(Simulator, ShowsThatAScanCoalesces) {
  const Device device = open_simulator({});
  std::vector<u32> items = counting(100'000);
  simulator::traffic() = {.count_sectors = true};
  inclusive_scan(device, items, std::span(items));
  const simulator::Traffic traffic = std::exchange(simulator::traffic(), {});
  EXPECT_LT(traffic.sectors * 32, items.size() * sizeof(u32) * 31 / 10);
}

}  // namespace
}  // namespace lockstep::testing
