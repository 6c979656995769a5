#include <filesystem>

#include "runtime/access.h"
#include "runtime/cuda/fake_driver.h"
#include "runtime/transfer.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

class CudaHost : public ::testing::Test {
 protected:
  static Device open() {
    const runtime::Driver driver{"cuda",
                                 [] { return runtime::cuda::list_devices(fake_cuda_api()); }};
    return runtime::Access::device(
        std::make_shared<runtime::DeviceChooser>("cuda", DeviceOptions{}, std::vector{driver}));
  }

  void SetUp() override { fake_cuda_state() = {}; }

  void TearDown() override {
    EXPECT_EQ(fake_cuda_state().live_objects, 0);
    EXPECT_EQ(fake_cuda_state().context_depth, 0);
    EXPECT_EQ(fake_cuda_state().queued_work, 0u);
  }
};

TEST_F(CudaHost, RunsABatchOverAnUpperBoundGrid) {
  const Device device = open();
  const Buffer<int> ones(device, std::vector<int>(20'000, 1));
  const Buffer<std::uint32_t> count(device, std::vector{5000u});
  Buffer<int> total(device, 1);
  Batch batch(device);
  reduce(batch, ones, total, Combine::Sum, count);
  batch.run();
  EXPECT_EQ(total.read()[0], 5000);
  EXPECT_EQ(device.name(), "cuda:0");
}

TEST_F(CudaHost, WrapsTheCallersDevicePointer) {
  const Device device = open();
  const Buffer<int> owner(device, std::vector{1, 2, 3, 4});
  Batch batch(device);
  auto* pointer = reinterpret_cast<int*>(
      runtime::Access::use(runtime::Access::recorder(batch), owner, "owner").address());
  auto wrapped = Buffer<int>::wrap(device, pointer, 3);
  inclusive_scan(batch, wrapped, wrapped);
  batch.run();
  EXPECT_EQ(owner.read(), (std::vector{1, 3, 6, 4}));
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "aligned",
                     [&] { Buffer<int>::wrap(device, pointer + 1, 3); }));
}

TEST_F(CudaHost, QueuesASortOnTheCallersStreamAndDoesNotWait) {
  const Device device = open();
  std::vector<u32> expected = random_values<u32>(9000);
  Buffer<u32> keys(device, expected);
  const auto operations = [&](Batch& batch) { sort(batch, keys); };
  Buffer<std::byte> scratch(device, scratch_bytes(device, operations));
  const int objects = fake_cuda_state().live_objects;
  const auto stream = reinterpret_cast<CUstream>(&expected);

  enqueue_cuda(device, stream, scratch, operations);
  EXPECT_GT(fake_cuda_state().queued_work, 0u);
  EXPECT_EQ(fake_cuda_state().busy_stream, stream);
  EXPECT_EQ(fake_cuda_state().live_objects, objects);
  EXPECT_EQ(fake_cuda_state().context_depth, 0);

  const auto api = fake_cuda_api();
  api->cuCtxPushCurrent(nullptr);
  api->cuStreamSynchronize(stream);
  api->cuCtxPopCurrent(nullptr);
  check_recorded(scratch);
  std::ranges::sort(expected);
  EXPECT_TRUE(same_elements(keys.read(), expected));
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "adopt_vulkan",
                     [&] { record_vulkan(device, stream, scratch, operations); }));
}

TEST_F(CudaHost, ReportsEachFailingCallAndLeaksNothing) {
  for (const std::string call :
       {"cuStreamCreate", "cuMemAlloc", "cuMemHostAlloc", "cuMemHostGetDevicePointer",
        "cuModuleLoadData", "cuModuleGetFunction", "cuMemcpyAsync", "cuMemsetD32Async",
        "cuLaunchKernel", "cuEventCreate", "cuEventRecord", "cuStreamSynchronize",
        "cuEventElapsedTime"}) {
    fake_cuda_state().failing_call = call;
    const auto kind = call.ends_with("Alloc") ? Error::Kind::OutOfMemory : Error::Kind::Device;
    EXPECT_TRUE(throws(kind, "fake failure", open)) << call;
  }
}

TEST_F(CudaHost, MovesALargeArrayThroughBoundedPinnedMemory) {
  const Device device = open();
  const auto words = random_values<u32>(runtime::kStagingBytes + 7);
  const Buffer<u32> buffer(device, words);
  EXPECT_TRUE(same_elements(buffer.read(), words));
  EXPECT_EQ(fake_cuda_state().largest_pinned_bytes, runtime::kStagingBytes);
}

TEST_F(CudaHost, LeavesNoChunkInFlightWhenACallFails) {
  std::vector<u32> words(runtime::kStagingBytes / 2);
  for (const std::string call :
       {"cuEventCreate", "cuMemcpyAsync", "cuEventRecord", "cuEventSynchronize"}) {
    const Device device = open();
    Buffer<u32> buffer(device, words.size());
    fake_cuda_state().failing_call = call;
    EXPECT_TRUE(throws(Error::Kind::Device, "fake failure", [&] { buffer.write(words); })) << call;
    EXPECT_TRUE(throws(Error::Kind::Device, "fake failure", [&] { buffer.read(words); })) << call;
    EXPECT_EQ(fake_cuda_state().queued_work, 0u) << call;
    fake_cuda_state().failing_call.clear();
  }
}

// The fake driver runs work as late as it may, so a missing fork or join gives the wrong words.
TEST_F(CudaHost, ACopyBesideLaunchesTakesASecondStreamAndLeavesNothingInFlight) {
  const Device device = open();
  const auto words = random_values<u32>(1000);
  std::vector<u32> copied(words.size());
  const auto run = [&] {
    Batch batch(device);
    runtime::Recorder& recorder = runtime::Access::recorder(batch);
    const runtime::Region source = recorder.upload(std::as_bytes(std::span(words)));
    const runtime::Region target = recorder.scratch(source.size);
    recorder.copy_beside_launches(source, target);
    recorder.download(target, std::as_writable_bytes(std::span(copied)));
    batch.run();
  };
  const Batch opener(device);
  fake_cuda_state().failing_call = "cuStreamCreate";
  EXPECT_TRUE(throws(Error::Kind::Device, "fake failure", run));
  fake_cuda_state().failing_call.clear();
  run();
  EXPECT_TRUE(same_elements(copied, words));
  for (const std::string call : {"cuStreamWaitEvent", "cuMemcpyAsync", "cuEventRecord"}) {
    fake_cuda_state().failing_call = call;
    EXPECT_TRUE(throws(Error::Kind::Device, "fake failure", run)) << call;
    EXPECT_EQ(fake_cuda_state().queued_work, 0u) << call;
  }
}

TEST_F(CudaHost, ARepeatedCallCreatesNothing) {
  const Device device = open();
  std::vector<u32> keys = random_values<u32>(100);
  sort(device, std::span(keys));
  for (const std::string call :
       {"cuMemAlloc", "cuMemHostAlloc", "cuModuleGetFunction", "cuEventCreate"}) {
    fake_cuda_state().failing_call = call;
    EXPECT_NO_THROW(sort(device, std::span(keys))) << call;
  }
}

TEST_F(CudaHost, RefusesAGpuOlderThanItsKernels) {
  fake_cuda_state().compute_major = 6;
  EXPECT_TRUE(throws(Error::Kind::Device, "below 7.5", open));
}

TEST_F(CudaHost, FindsEverySymbolInTheToolkitsDriverStub) {
  if (!std::filesystem::exists(LOCKSTEP_CUDA_STUB)) GTEST_SKIP() << "the toolkit has no stub";
  const runtime::cuda::Api api(runtime::SharedLibrary({LOCKSTEP_CUDA_STUB}, "no stub"));
  EXPECT_NE(api.cuMemAlloc, nullptr);
}

}  // namespace
}  // namespace lockstep::testing
