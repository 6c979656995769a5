#include <gmock/gmock.h>

#include "algorithms/scan/cpu/scan.h"
#include "algorithms/scan/gpu/scan.h"
#include "algorithms/scan/reference.h"
#include "runtime/choice/host_call.h"
#include "runtime/transfer.h"
#include "support/faulty_gpu.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// A scan in place, like the public one, but claiming to be work that any GPU would win.
void expect_heavy_call_is_right(const Device& device, std::size_t size) {
  std::vector<u32> items = random_values<u32>(size);
  std::vector<u32> expected = reference::running_totals(items, Combine::Sum);
  expected.pop_back();
  runtime::run_host_call(
      device, "scan", {.one_core_seconds = 100},
      [&](runtime::Context&) {
        scanning::cpu_scan({items.data(), size, 4}, scanning::kExclusiveSum, items.data());
      },
      [&](runtime::Recorder& recorder) {
        const runtime::Region region = recorder.upload(std::as_bytes(std::span(items)));
        scanning::record_scan(recorder, {region, runtime::known_count(size), 4},
                              scanning::kExclusiveSum, region);
        recorder.download(region, std::as_writable_bytes(std::span(items)));
        recorder.run();
      });
  EXPECT_TRUE(same_elements(items, expected));
}

const std::vector<std::pair<Fault, std::string>> kFaults = {{Fault::Compile, "compile fault"},
                                                            {Fault::Allocate, "allocate fault"},
                                                            {Fault::Submit, "submit fault"},
                                                            {Fault::Open, "open fault"},
                                                            {Fault::WrongAnswer, "known-answer"}};

TEST(Auto, OpensAGpuOnlyForWorkThatRepaysIt) {
  FaultyMachine machine;
  const Device device = machine.open("auto");
  const std::vector<int> ones(1 << 20, 1);
  EXPECT_EQ(reduce(device, std::span(ones)), 1 << 20);
  EXPECT_EQ(machine.opens, 0);
  EXPECT_EQ(device.stats().device, "cpu");

  expect_heavy_call_is_right(device, 100);
  expect_heavy_call_is_right(device, 100);
  EXPECT_EQ(machine.opens, 1);
  EXPECT_EQ(device.stats().device, "gpu:0");
  EXPECT_EQ(device.stats().submits, 2u);
  EXPECT_THAT(machine.warnings, IsEmpty());
}

TEST(Auto, StartsAgainOnTheCpuOnlyWhileTheArrayIsWhole) {
  std::vector<std::byte> bytes(2 * runtime::kStagingBytes);
  FaultyMachine machine;
  bool ran_on_cpu = false;
  const auto round_trip = [&](Fault after_upload) {
    machine.fault = Fault::None;
    ran_on_cpu = false;
    runtime::run_host_call(
        machine.open("auto"), "copy", {.one_core_seconds = 100},
        [&](runtime::Context&) { ran_on_cpu = true; },
        [&](runtime::Recorder& recorder) {
          const runtime::Region region = recorder.upload(bytes);
          machine.fault = after_upload;
          recorder.download(region, bytes);
          recorder.run();
        });
  };
  round_trip(Fault::Submit);
  EXPECT_TRUE(ran_on_cpu);
  EXPECT_TRUE(
      throws(Error::Kind::Device, "written only in part", [&] { round_trip(Fault::Download); }));
  EXPECT_FALSE(ran_on_cpu);
}

TEST(Auto, NeverTakesASoftwareDriver) {
  FaultyMachine machine{.software = true};
  const Device device = machine.open("auto");
  expect_heavy_call_is_right(device, 100);
  EXPECT_EQ(Buffer<int>(device, std::vector{4}).read()[0], 4);
  EXPECT_EQ(machine.opens, 0);
  EXPECT_THAT(machine.warnings, IsEmpty());
}

TEST(Auto, WarnsOnceAndUsesTheCpuWhenAGpuFailsItsFirstUse) {
  for (const auto& [fault, cause] : kFaults) {
    FaultyMachine machine{.fault = fault};
    const Device device = machine.open("auto");
    expect_heavy_call_is_right(device, 5000);
    expect_heavy_call_is_right(device, 5000);
    EXPECT_EQ(Buffer<int>(device, std::vector{4}).read()[0], 4);
    EXPECT_EQ(device.stats().device, "cpu");
    EXPECT_THAT(machine.warnings, ElementsAre(HasSubstr(cause)));
  }
}

TEST(Auto, FallsBackWithTheInputIntactWhenAGpuFailsLater) {
  for (const auto& [fault, cause] : std::span(kFaults).first(3)) {
    FaultyMachine machine;
    const Device device = machine.open("auto");
    expect_heavy_call_is_right(device, 100);
    machine.fault = fault;
    expect_heavy_call_is_right(device, 50'000);
    expect_heavy_call_is_right(device, 50'000);
    EXPECT_EQ(device.stats().device, "cpu");
    EXPECT_THAT(machine.warnings, ElementsAre(HasSubstr(cause)));
  }
}

TEST(Auto, BuffersAndBatchesStayOnTheirGpu) {
  FaultyMachine machine;
  const Device device = machine.open("auto");
  Buffer<int> items(device, std::vector{1, 2});
  Batch batch(device);
  inclusive_scan(batch, items, items);
  machine.fault = Fault::Submit;
  EXPECT_TRUE(throws(Error::Kind::Device, "submit fault", [&] { batch.run(); }));
  EXPECT_THAT(machine.warnings, IsEmpty());
}

TEST(NamedDevice, ReportsACorruptStatusAsItsFault) {
  FaultyMachine machine;
  const Device device = machine.open("gpu");
  Buffer<int> items(device, std::vector{1, 2});
  Batch batch(device);
  inclusive_scan(batch, items, items);
  machine.fault = Fault::WrongAnswer;
  EXPECT_TRUE(throws(Error::Kind::Device, "unknown status", [&] { batch.run(); }));
}

TEST(NamedDevice, FailsInsteadOfFallingBack) {
  for (const auto& [fault, cause] : kFaults) {
    FaultyMachine machine{.fault = fault};
    const auto kind = fault == Fault::Allocate ? Error::Kind::OutOfMemory : Error::Kind::Device;
    EXPECT_TRUE(throws(kind, cause, [&] { machine.open("gpu"); }));
  }
  FaultyMachine machine;
  const Device device = machine.open("gpu:0");
  machine.fault = Fault::Submit;
  std::vector<int> items = {1, 2};
  EXPECT_TRUE(throws(Error::Kind::Device, "submit fault",
                     [&] { inclusive_scan(device, items, std::span(items)); }));
  EXPECT_THAT(items, ElementsAre(1, 2));
}

TEST(NamedDevice, ExplainsABadName) {
  FaultyMachine machine;
  for (const char* name : {"", "tpu", "gpu:", "gpu:-1", "gpu:0x", "cpu:0"}) {
    EXPECT_TRUE(
        throws(Error::Kind::InvalidArgument, "unknown device", [&] { machine.open(name); }));
  }
  EXPECT_TRUE(throws(Error::Kind::Device, "last device is gpu:0", [&] { machine.open("gpu:1"); }));
  EXPECT_TRUE(throws(Error::Kind::Device, "no driver", [&] { machine.open("absent"); }));
}

TEST(DeviceList, SaysWhyEachDeviceCannotBeUsed) {
  for (const auto& [fault, cause] : kFaults) {
    const std::vector<DeviceInfo> devices = FaultyMachine{.fault = fault}.list();
    ASSERT_EQ(devices.size(), 3u);
    EXPECT_EQ(devices[0].problem, "");
    EXPECT_EQ(devices[1].problem, "no driver");
    EXPECT_THAT(devices[2].problem, HasSubstr(cause));
  }
  EXPECT_EQ(FaultyMachine().list().back().problem, "");
}

}  // namespace
}  // namespace lockstep::testing
