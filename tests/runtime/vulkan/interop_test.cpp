// Lockstep inside a program that owns its Vulkan objects, on lavapipe under the validation layer.
#include <cstring>

#include "algorithms/sort/reference.h"
#include "examples/depth_sort/renderer.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

using Kind = Error::Kind;
using Words = std::vector<u32>;

class VulkanInterop : public ::testing::Test {
 protected:
  VulkanHandles handles() const {
    return {renderer_.instance, renderer_.physical_device, renderer_.device,
            renderer_.queue,    renderer_.queue_family,    renderer_.has_subgroup_size_control};
  }

  VkCommandBuffer record(Buffer<std::byte>& scratch, const Operations& operations) {
    return renderer_.record(
        [&](VkCommandBuffer commands) { record_vulkan(device_, commands, scratch, operations); });
  }

  // First, because opening it sets up lavapipe and the layer for the process.
  const Device& not_adopted_ = test_device();
  example::Renderer renderer_{VK_PHYSICAL_DEVICE_TYPE_CPU};
  Device device_ = adopt_vulkan(handles());
};

TEST_F(VulkanInterop, RunsAChainInPartsOfOneBufferAndTouchesNothingElse) {
  constexpr std::size_t kKeys = 10'000;
  constexpr std::size_t kGuard = 48;
  constexpr std::size_t kScratchStart = 2 * kGuard + kKeys * sizeof(u32);
  constexpr std::size_t kAllBytes = 1 << 20;
  const example::GpuBuffer memory = renderer_.staging_buffer(kAllBytes);
  auto* bytes = static_cast<char*>(memory.mapped);
  std::memset(bytes, 'g', kAllBytes);

  auto keys = Buffer<u32>::wrap_vulkan(device_, {memory.handle, kGuard}, kKeys);
  Buffer<u32> top(device_, 3);
  Buffer<u32> indices(device_, 3);
  const auto operations = [&](Batch& batch) {
    sort(batch, keys);
    top_k(batch, keys, 3, top, indices);
  };
  const std::size_t needed = scratch_bytes(device_, operations);
  auto scratch = Buffer<std::byte>::wrap_vulkan(device_, {memory.handle, kScratchStart}, needed);

  const Stats before = device_.stats();
  VkCommandBuffer commands = record(scratch, operations);
  EXPECT_EQ(device_.stats().submits, before.submits);
  EXPECT_EQ(device_.stats().allocations, before.allocations);
  for (const std::uint64_t frame : {1, 2}) {
    const Words unsorted = random_values<u32>(kKeys, frame);
    std::memcpy(bytes + kGuard, unsorted.data(), kKeys * sizeof(u32));
    renderer_.submit_and_wait(commands);
    check_recorded(scratch);
    EXPECT_TRUE(same_elements(keys.read(), reference::sort(unsorted, {})));
    EXPECT_EQ(indices.read(), (Words{kKeys - 1, kKeys - 2, kKeys - 3}));
  }
  EXPECT_EQ(std::count(bytes, bytes + kGuard, 'g'), kGuard);
  EXPECT_EQ(std::count(bytes + kScratchStart - kGuard, bytes + kScratchStart, 'g'), kGuard);
  EXPECT_EQ(std::count(bytes + kScratchStart + needed, bytes + kAllBytes, 'g'),
            kAllBytes - kScratchStart - needed);
}

TEST_F(VulkanInterop, ReportsAFailedStepAndThenASuccess) {
  Buffer<u32> keys(device_, Words{3, 2, 1});
  Buffer<u32> count(device_, Words{4});
  const auto operations = [&](Batch& batch) { sort(batch, keys, {}, count); };
  Buffer<std::byte> scratch(device_, scratch_bytes(device_, operations));
  VkCommandBuffer commands = record(scratch, operations);
  renderer_.submit_and_wait(commands);
  EXPECT_TRUE(throws(Kind::Capacity, "count on the device", [&] { check_recorded(scratch); }));
  EXPECT_EQ(keys.read(), (Words{3, 2, 1}));

  count.write(Words{2});
  renderer_.submit_and_wait(commands);
  check_recorded(scratch);
  EXPECT_EQ(keys.read(), (Words{2, 3, 1}));
}

TEST_F(VulkanInterop, TakesTheCallersLoaderAndWorksWithoutSizeControl) {
  VulkanHandles plain = handles();
  plain.subgroup_size_control = false;
  plain.get_instance_proc_addr = reinterpret_cast<void (*)()>(vkGetInstanceProcAddr);
  const Device device = adopt_vulkan(plain);
  const std::vector<int> items = {1, 2, 3};
  EXPECT_EQ(reduce(device, std::span(items)), 6);
  EXPECT_EQ(device.name(), "vulkan:adopted");
}

TEST_F(VulkanInterop, RefusesBadHandlesAndRanges) {
  VulkanHandles wrong = handles();
  wrong.queue_family = 99;
  EXPECT_TRUE(throws(Kind::InvalidArgument, "queue family 99", [&] { adopt_vulkan(wrong); }));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "must all be given", [] { adopt_vulkan({}); }));

  VkBuffer buffer = renderer_.device_buffer(4096).handle;
  const auto refuses = [](std::string_view words, const Device& device, VulkanBuffer place) {
    return throws(Kind::InvalidArgument, words,
                  [&] { Buffer<u32>::wrap_vulkan(device, place, 1000); });
  };
  EXPECT_TRUE(refuses("aligned to 16", device_, {buffer, 4}));
  EXPECT_TRUE(refuses("do not fit", device_, {buffer, 1024}));
  EXPECT_TRUE(refuses("is null", device_, {}));
  EXPECT_TRUE(refuses("adopt_vulkan", not_adopted_, {buffer}));
  EXPECT_TRUE(refuses("adopt_vulkan", Device::open("cpu"), {buffer}));
}

TEST_F(VulkanInterop, RefusesWhatItCannotRecord) {
  VkBuffer shared = renderer_.device_buffer(4096).handle;
  auto scratch = Buffer<std::byte>::wrap_vulkan(device_, {shared}, 4096);
  auto in_scratch = Buffer<u32>::wrap_vulkan(device_, {shared, 4000}, 4);
  Buffer<u32> few(device_, 4);
  Buffer<u32> many(device_, 10'000);
  const Operations sort_few = [&](Batch& batch) { sort(batch, few); };
  const auto refuses = [&](Kind kind, std::string_view words, const Operations& operations) {
    return throws(kind, words, [&] { record(scratch, operations); });
  };
  EXPECT_TRUE(refuses(Kind::Capacity, "holds 4096 bytes", [&](Batch& b) { sort(b, many); }));
  EXPECT_TRUE(refuses(Kind::InvalidArgument, "overlap", [&](Batch& b) { sort(b, in_scratch); }));
  EXPECT_TRUE(refuses(Kind::InvalidArgument, "needs the host", [](Batch& b) { b.run(); }));
  EXPECT_TRUE(refuses(Kind::InvalidArgument, "needs the host", [&](Batch& b) {
    sort(b, few, {.segments = Segments::at(Words{0, 4})});
  }));
  EXPECT_TRUE(refuses(Kind::InvalidArgument, "empty function", {}));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "is null",
                     [&] { record_vulkan(device_, nullptr, scratch, sort_few); }));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "needs a CUDA device",
                     [&] { enqueue_cuda(device_, nullptr, scratch, sort_few); }));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "only a GPU",
                     [&] { scratch_bytes(Device::open("cpu"), sort_few); }));
}

}  // namespace
}  // namespace lockstep::testing
