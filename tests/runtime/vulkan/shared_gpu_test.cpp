// How the Vulkan back end shares a GPU with others: its queue, its submits, and hidden cards. It
// runs on lavapipe under the validation layer, through a loader that watches and alters some calls.
#include <cstdlib>
#include <numeric>

#include "examples/depth_sort/renderer.h"
#include "runtime/access.h"
#include "runtime/transfer.h"
#include "runtime/vulkan/adapter.h"
#include "runtime/vulkan/backend.h"
#include "runtime/vulkan/submits.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

using runtime::vulkan::kMaxGroupsPerSubmit;
using runtime::vulkan::kMinGroupsPerCommand;
using runtime::vulkan::kTransferBytesPerGroup;

struct DriverSpy {
  std::string calls;  // 's' for each submit, 'w' for a wait on the queue, and 'f' on a fence.
  std::size_t recordings = 0;
  std::size_t failing_call = std::string::npos;
  std::vector<VkQueueFamilyProperties> families;  // Replace the real ones, unless empty.
  uint32_t vendor = 0;                            // Likewise, unless zero.
} spy;

VkResult spy_submit(VkQueue queue, uint32_t count, const VkSubmitInfo* submits, VkFence fence) {
  const bool fails = spy.calls.size() == spy.failing_call;
  spy.calls += 's';
  return fails ? VK_ERROR_OUT_OF_DEVICE_MEMORY : vkQueueSubmit(queue, count, submits, fence);
}

VkResult spy_wait(VkQueue queue) {
  spy.calls += 'w';
  return vkQueueWaitIdle(queue);
}

VkResult spy_fence_wait(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all,
                        uint64_t timeout) {
  spy.calls += 'f';
  return vkWaitForFences(device, count, fences, all, timeout);
}

VkResult spy_begin(VkCommandBuffer buffer, const VkCommandBufferBeginInfo* info) {
  ++spy.recordings;
  return vkBeginCommandBuffer(buffer, info);
}

void spy_families(VkPhysicalDevice device, uint32_t* count, VkQueueFamilyProperties* list) {
  if (spy.families.empty()) return vkGetPhysicalDeviceQueueFamilyProperties(device, count, list);
  *count = spy.families.size();
  if (list != nullptr) std::ranges::copy(spy.families, list);
}

void spy_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties2* all) {
  vkGetPhysicalDeviceProperties2(device, all);
  if (spy.vendor != 0) all->properties.vendorID = spy.vendor;
}

PFN_vkVoidFunction find_spied_function(VkInstance instance, const char* function) {
  const std::string_view name = function;
  const auto erased = [](auto* pointer) { return reinterpret_cast<PFN_vkVoidFunction>(pointer); };
  if (name == "vkQueueSubmit") return erased(spy_submit);
  if (name == "vkWaitForFences") return erased(spy_fence_wait);
  if (name == "vkBeginCommandBuffer") return erased(spy_begin);
  if (name == "vkQueueWaitIdle") return erased(spy_wait);
  if (name == "vkGetPhysicalDeviceQueueFamilyProperties") return erased(spy_families);
  if (name == "vkGetPhysicalDeviceProperties2") return erased(spy_properties);
  return vkGetInstanceProcAddr(instance, function);
}

class SharedGpu : public ::testing::Test {
 protected:
  void SetUp() override { spy = {}; }

  VulkanHandles handles() const {
    return {renderer_.instance,
            renderer_.physical_device,
            renderer_.device,
            renderer_.queue,
            renderer_.queue_family,
            renderer_.has_subgroup_size_control,
            reinterpret_cast<void (*)()>(find_spied_function)};
  }

  runtime::vulkan::Adapter inspect() const {
    return runtime::vulkan::inspect_adapter(
        std::make_shared<runtime::vulkan::Instance>(renderer_.instance, find_spied_function),
        renderer_.physical_device);
  }

  // First, because opening it sets up lavapipe and the layer for the process.
  const Device& not_adopted_ = test_device();
  example::Renderer renderer_{VK_PHYSICAL_DEVICE_TYPE_CPU};
};

VkQueueFamilyProperties family_of(VkQueueFlags flags, uint32_t timestamp_bits) {
  return {flags, 1, timestamp_bits, {}};
}

TEST_F(SharedGpu, PrefersAComputeOnlyQueueAndThenTimestamps) {
  const auto desktop = family_of(VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 64);
  const auto transfer = family_of(VK_QUEUE_TRANSFER_BIT, 64);
  const auto untimed = family_of(VK_QUEUE_COMPUTE_BIT, 0);
  const auto timed = family_of(VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, 48);
  const auto choice_among = [&](std::vector<VkQueueFamilyProperties> families) {
    spy.families = std::move(families);
    return std::pair(inspect().queue_family, inspect().timestamp_bits);
  };
  EXPECT_EQ(choice_among({desktop, transfer, untimed, timed, timed}), std::pair(3u, 48u));
  EXPECT_EQ(choice_among({desktop, untimed}), std::pair(1u, 0u));
  EXPECT_EQ(choice_among({transfer, desktop}), std::pair(1u, 64u));
  spy.families = {transfer};
  EXPECT_EQ(inspect().info.problem, "it has no compute queue");
}

TEST_F(SharedGpu, KeepsTheCallersQueueAndRunsUntimedIfItHasNoTimestamps) {
  spy.families = {family_of(VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 0),
                  family_of(VK_QUEUE_COMPUTE_BIT, 64)};
  const Device device = adopt_vulkan(handles());
  const std::vector<int> items = {1, 2, 3};
  EXPECT_EQ(reduce(device, std::span(items)), 6);
  for (const StageTime& stage : device.stats().stages) EXPECT_NE(stage.name, "reduce");
}

TEST_F(SharedGpu, OnlyAnNvidiaCardIsHiddenByCudaVisibleDevices) {
  const auto is_hidden = [&](uint32_t vendor) {
    spy.vendor = vendor;
    return runtime::adopt_vulkan_device(handles()).is_hidden();
  };
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  EXPECT_TRUE(is_hidden(0x10DE));
  EXPECT_FALSE(is_hidden(0x1002));
  unsetenv("CUDA_VISIBLE_DEVICES");
  EXPECT_FALSE(is_hidden(0x10DE));
}

// Scans in place so many times that each submit starts from what the previous one wrote.
void record_scans(Batch& batch, Buffer<u32>& items, std::size_t scans) {
  for (std::size_t i = 0; i < scans; ++i) inclusive_scan(batch, items, items);
}

TEST_F(SharedGpu, ALongBatchTakesSeveralSubmitsAndOneWait) {
  const Device device = adopt_vulkan(handles());
  std::vector<u32> expected = random_values<u32>(100);
  Buffer<u32> items(device, expected);
  for (const auto& [scans, calls] : {std::pair<std::size_t, std::string>{100, "sf"},
                                     {kMaxGroupsPerSubmit / kMinGroupsPerCommand, "ssf"}}) {
    const Stats before = device.stats();
    spy.calls.clear();
    Batch batch(device);
    record_scans(batch, items, scans);
    batch.run();
    EXPECT_EQ(spy.calls, calls);
    EXPECT_EQ(device.stats().submits - before.submits, calls.size() - 1);
    EXPECT_EQ(device.stats().bytes_downloaded, before.bytes_downloaded);
    for (std::size_t i = 0; i < scans; ++i) {
      std::inclusive_scan(expected.begin(), expected.end(), expected.begin());
    }
    EXPECT_TRUE(same_elements(items.read(), expected));
  }
}

TEST_F(SharedGpu, StagesAreTimedAcrossSubmits) {
  runtime::Recorder recorder(runtime::Access::chooser(not_adopted_).resident());
  const runtime::Region word = recorder.scratch(sizeof(u32));
  for (const char* stage : {"first", "second"}) {
    recorder.stage(stage);
    for (u64 i = 0; i < kMaxGroupsPerSubmit / kMinGroupsPerCommand; ++i) recorder.clear(word);
  }
  const u64 before = not_adopted_.stats().submits;
  recorder.run();
  const Stats after = not_adopted_.stats();
  EXPECT_EQ(after.submits - before, 2u);
  for (const char* name : {"first", "second"}) {
    const auto stage = std::ranges::find(after.stages, name, &StageTime::name);
    ASSERT_NE(stage, after.stages.end());
    EXPECT_GT(stage->seconds, 0);
  }
}

TEST_F(SharedGpu, AFailedSubmitWaitsForTheEarlierOnesAndSkipsTheRest) {
  const Device device = adopt_vulkan(handles());
  Buffer<u32> items(device, std::vector<u32>{1, 2});
  Batch batch(device);
  record_scans(batch, items, 2 * kMaxGroupsPerSubmit / kMinGroupsPerCommand);
  spy.calls.clear();
  spy.failing_call = 1;
  EXPECT_TRUE(throws(Error::Kind::OutOfMemory, "submit work", [&] { batch.run(); }));
  EXPECT_EQ(spy.calls, "ssw");
  EXPECT_EQ(items.read()[0], 1u);
}

TEST_F(SharedGpu, KeepsTwoChunksOfALargeArrayInFlight) {
  const Device device = adopt_vulkan(handles());
  const auto words = random_values<u32>(3 * runtime::kChunkBytes / sizeof(u32));
  Buffer<u32> buffer(device, words.size());
  spy.calls.clear();
  buffer.write(words);
  EXPECT_EQ(std::exchange(spy.calls, {}), "ssfsffsf");
  EXPECT_TRUE(same_elements(buffer.read(), words));
  EXPECT_EQ(spy.calls, "sfssfsff");
}

TEST_F(SharedGpu, RecordsARepeatedCallOnce) {
  const Device device = adopt_vulkan(handles());
  const auto call_with = [&](int last) {
    std::vector<int> keys = {3, 1, last};
    sort(device, std::span(keys));
    EXPECT_EQ(keys, (std::vector{last, 1, 3}));
    EXPECT_EQ(reduce(device, std::span(keys)), 4 + last);
  };
  call_with(0);
  call_with(-1);
  spy.recordings = 0;
  for (int last = -9; last < 0; ++last) call_with(last);
  EXPECT_EQ(spy.recordings, 0u);

  // Each is likely to get the address of the one before, whose commands must not be used again.
  for (int value = 0; value < 4; ++value) {
    EXPECT_EQ(Buffer<int>(device, std::vector{value}).read()[0], value);
  }
  EXPECT_EQ(spy.recordings, 8u);
}

TEST(VulkanSubmits, AreBoundedByWorkgroupsAndBytes) {
  const auto dispatch = [](u64 groups) {
    runtime::LaunchCommand launch{};
    launch.max_groups = groups;
    return launch;
  };
  const auto lengths = [](const std::vector<runtime::Command>& commands) {
    std::vector<std::size_t> found;
    for (std::span<const runtime::Command> rest = commands; !rest.empty();) {
      found.push_back(runtime::vulkan::take_submit(rest).size());
    }
    return found;
  };
  using Lengths = std::vector<std::size_t>;
  constexpr u64 kHalf = kMaxGroupsPerSubmit / 2;
  const runtime::Region half{nullptr, 0, kHalf * kTransferBytesPerGroup};
  const runtime::TimestampCommand timestamp;
  EXPECT_EQ(lengths({dispatch(kHalf), dispatch(kHalf), timestamp}), (Lengths{3}));
  EXPECT_EQ(lengths({dispatch(kHalf), dispatch(kHalf), dispatch(1)}), (Lengths{2, 1}));
  EXPECT_EQ(lengths({runtime::CopyCommand{half, half}, runtime::ClearCommand{half}, dispatch(1)}),
            (Lengths{2, 1}));
  EXPECT_EQ(lengths({timestamp, dispatch(5 * kHalf), timestamp, dispatch(1)}), (Lengths{3, 1}));
}

}  // namespace
}  // namespace lockstep::testing
