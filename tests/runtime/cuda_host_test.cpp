#include <filesystem>

#include "runtime/access.h"
#include "runtime/fake_cuda.h"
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
