#include "runtime/access.h"
#include "runtime/transfer.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

TEST(Wrap, WorksInTheCallersMemoryOnTheCpu) {
  const Device cpu = Device::open("cpu");
  std::vector<int> values = {1, 2, 3};
  auto buffer = Buffer<int>::wrap(cpu, values.data(), values.size());
  Batch batch(cpu);
  inclusive_scan(batch, buffer, buffer);
  batch.run();
  EXPECT_EQ(values, (std::vector{1, 3, 6}));
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "by name",
                     [&] { Buffer<int>::wrap(Device::open("auto"), values.data(), 3); }));
}

TEST(ScratchPool, GivesUpIdleBlocksBeforeRunningOutOfMemory) {
  const Device device = open_simulator({.memory_bytes = 10 << 20});
  const auto context = runtime::Access::chooser(device).resident();
  context->scratch(8 << 20);
  EXPECT_EQ(Buffer<char>(device, 8 << 20).size(), 8u << 20);
  EXPECT_TRUE(throws(Error::Kind::OutOfMemory, "no room", [&] { context->scratch(11 << 20); }));
}

TEST(Recorder, AnOperationThatCannotBeRecordedLeavesTheBatchUsable) {
  const Device device = open_simulator({.memory_bytes = 1 << 20});
  Buffer<int> values(device, std::vector{1, 2, 3});
  Batch batch(device);
  inclusive_scan(batch, values, values);
  runtime::Recorder& recorder = runtime::Access::recorder(batch);
  EXPECT_TRUE(throws(Error::Kind::OutOfMemory, "no room", [&] {
    recorder.record_whole([&] {
      inclusive_scan(batch, values, values);
      recorder.scratch(2 << 20);
    });
  }));
  batch.run();
  EXPECT_EQ(values.read(), (std::vector{1, 3, 6}));
}

TEST(Recorder, AFailedBatchLeavesALargeHostArrayAlone) {
  const Device device = open_simulator({});
  const std::vector<std::byte> before(runtime::kStagingBytes + 1, std::byte{7});
  std::vector<std::byte> host = before;
  runtime::Recorder recorder(runtime::Access::chooser(device).resident());
  const u32 too_many = 2;
  recorder.grid_for(runtime::count_at(recorder.upload(std::as_bytes(std::span(&too_many, 1))), 1),
                    1);
  recorder.download(recorder.scratch(host.size()), host);
  EXPECT_TRUE(throws(Error::Kind::Capacity, "count on the device", [&] { recorder.run(); }));
  EXPECT_TRUE(same_elements(host, before));
}

}  // namespace
}  // namespace lockstep::testing
